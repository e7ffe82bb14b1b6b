#!/usr/bin/env bash
# Usage: each-module.sh 'DIR...' COMMAND...
# Runs the command in each Go module. It goes on after a failure, so that one run shows every problem.
set -uo pipefail

read -ra modules <<<"$1"
shift

status=0
for module in "${modules[@]}"; do
	echo "[$module] ${1##*/} ${*:2}"
	(cd "$module" && "$@") || status=1
done
exit "$status"
