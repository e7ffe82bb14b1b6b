#!/usr/bin/env bash
# Usage: install-packages.sh PACKAGE...
# Installs Debian's packages without starting any service. On another system it names them and fails.
set -euo pipefail

readonly policy=/usr/sbin/policy-rc.d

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

if ! debian_like || ! can_be_root; then
	echo "Install what is missing and try again. Debian's packages are: $*" >&2
	exit 1
fi

echo "Installing with apt-get, without starting any service: $*"
hold_services
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
disable_services "$@"
