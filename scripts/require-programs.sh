#!/usr/bin/env bash
# Usage: require-programs.sh [PROGRAM...]
# Makes sure that the programs (by default, all that the tests need) are installed. On Debian and
# Ubuntu it installs the missing ones; elsewhere it names them and fails.
set -euo pipefail

# Program, then the Debian packages that provide it. The race detector needs the C compiler.
readonly requirements='
gcc           gcc libc6-dev
initdb        postgresql
pgbouncer     pgbouncer
redis-server  redis-server
node          nodejs
npm           npm
chromium      chromium
curl          curl
jq            jq
nginx         nginx-light
nginx-lua     libnginx-mod-http-lua
caddy         caddy
zip           zip
luacheck      lua-check
wrk           wrk
'
readonly policy=/usr/sbin/policy-rc.d

installed() {
	# This is a module and no program. Other systems may have built it into nginx.
	if [[ $1 == nginx-lua ]]; then
		[[ -e /usr/lib/nginx/modules/ngx_http_lua_module.so || $(nginx -V 2>&1) == *lua* ]]
		return
	fi
	# Debian keeps PostgreSQL's server programs off the PATH, and /usr/sbin is only on root's.
	command -v "$1" >/dev/null || [[ $1 == pgbouncer && -x /usr/sbin/$1 ]] || compgen -G "/usr/lib/postgresql/*/bin/$1" >/dev/null
}

debian_like() {
	command -v apt-get >/dev/null && grep -Eqs '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_be_root() {
	((EUID == 0)) || command -v sudo >/dev/null
}

# Debian starts a server as it installs it, unless a policy script says no. The tests start their own.
hold_services() {
	[[ -e $policy ]] && return
	trap 'as_root rm -f "$policy"' EXIT
	printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
	as_root chmod +x "$policy"
}

# The policy does not keep a new server from starting at the next boot.
disable_services() {
	[[ -d /run/systemd/system ]] || return 0
	for package in "$@"; do
		if systemctl is-enabled --quiet "$package.service" 2>/dev/null; then
			as_root systemctl disable --quiet "$package.service"
		fi
	done
}

install_packages() {
	echo "Installing with apt-get, without starting any service: $*"
	hold_services
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
	disable_services "$@"
}

programs=()
packages=()
while read -ra row; do
	((${#row[@]} > 0)) || continue
	(($# == 0)) || [[ " $* " == *" ${row[0]} "* ]] || continue
	installed "${row[0]}" && continue
	programs+=("${row[0]}")
	packages+=("${row[@]:1}")
done <<<"$requirements"

((${#programs[@]} > 0)) || exit 0

echo "Missing programs: ${programs[*]}"
if ! debian_like || ! can_be_root; then
	echo "Install them, put them on the PATH and try again. Debian's packages are: ${packages[*]}" >&2
	exit 1
fi
install_packages "${packages[@]}"
