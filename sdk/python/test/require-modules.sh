#!/usr/bin/env bash
# Makes sure that $PYTHON has what the linters, the tests and the wheel need. On Debian and Ubuntu it
# installs what is missing for the system's interpreter; elsewhere it names the modules and fails.
set -euo pipefail

readonly system=/usr/bin/python3
readonly python=${PYTHON:-$system}
readonly modules=(httpx fastapi uvicorn flask django pytest mypy flake8 black pip setuptools wheel)
readonly list_missing='import sys, importlib.util as u; print(*(m for m in sys.argv[1:] if not u.find_spec(m)))'

missing=("${modules[@]}")
if command -v "$python" >/dev/null; then
	read -ra missing < <("$python" -c "$list_missing" "${modules[@]}")
fi
((${#missing[@]} > 0)) || exit 0

echo "Missing Python modules: ${missing[*]}"
if [[ $python != "$system" ]]; then
	echo "Install them for $python and try again." >&2
	exit 1
fi

packages=("${missing[@]/#/python3-}")
exec "$(dirname "$0")/../../../scripts/install-packages.sh" "${packages[@]/python3-black/black}"
