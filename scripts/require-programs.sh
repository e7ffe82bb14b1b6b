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

installed() {
	# This is a module and no program. Other systems may have built it into nginx.
	if [[ $1 == nginx-lua ]]; then
		[[ -e /usr/lib/nginx/modules/ngx_http_lua_module.so || $(nginx -V 2>&1) == *lua* ]]
		return
	fi
	# Debian keeps PostgreSQL's server programs off the PATH, and /usr/sbin is only on root's.
	command -v "$1" >/dev/null || [[ $1 == pgbouncer && -x /usr/sbin/$1 ]] || compgen -G "/usr/lib/postgresql/*/bin/$1" >/dev/null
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
exec "$(dirname "$0")/install-packages.sh" "${packages[@]}"
