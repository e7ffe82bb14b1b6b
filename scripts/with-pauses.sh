#!/usr/bin/env bash
# Usage: with-pauses.sh COMMAND...
# Runs the command, and freezes it for PAUSE seconds again and again, as a crowded machine would.
set -uo pipefail

"$@" &
command=$!

while sleep "0.$((RANDOM % 6 + 1))" && kill -STOP "$command"; do
	sleep "${PAUSE:-0.4}"
	kill -CONT "$command"
done >/dev/null 2>&1 &
pauses=$!

trap 'kill "$pauses" 2>/dev/null' EXIT
trap 'kill -KILL "$command"' INT TERM
wait "$command"
