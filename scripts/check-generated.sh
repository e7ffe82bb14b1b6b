#!/usr/bin/env bash
# Usage: check-generated.sh DIR GENERATOR...
# Runs the generator with an empty folder as its last argument, and fails if what it writes differs
# from the same files in DIR. Git is not asked, so uncommitted work is neither a failure nor touched.
set -euo pipefail

kept=$1
shift

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
"$@" "$fresh"

files=$(cd "$fresh" && find . -type f | cut -c3-)
if [[ -z $files ]]; then
	echo "$1 generated nothing." >&2
	exit 1
fi

status=0
while read -r file; do
	if ! diff -u "$kept/$file" "$fresh/$file" | cut -c-200; then
		echo "$kept/$file is stale: run 'make generate'." >&2
		status=1
	fi
done <<<"$files"
exit "$status"
