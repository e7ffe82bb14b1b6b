#!/usr/bin/env bash
# Usage: generate-api.sh SWAG SWAGGER-UI-MODULE@VERSION DIR
# Writes DIR/openapi.json from the handlers' annotations, and copies its viewer to DIR/swagger-ui.
set -euo pipefail

readonly swag=$1 viewer_module=$2 output=$3

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Given only internal/, which holds no Go file, swag cannot work out import paths and misses types.
# So it gets each package, starting with the one that has the general information.
packages=internal/httpapi$(go list -e -f ',{{.ImportPath}}' ./internal/... | sed 's|,.*/headgate/|,|' | tr -d '\n')
"$swag" init --quiet --dir "$packages" --generalInfo doc.go --parseInternal --outputTypes json --output "$scratch"
go run ./openapi/convert <"$scratch/swagger.json" >"$scratch/openapi.json"
mv "$scratch/openapi.json" "$output"

# Importing the module would embed all 11 MB of it, and the page at /docs loads only these two files.
viewer=$(cd "$scratch" && go mod download "$viewer_module" && go list -m -f '{{.Dir}}' "$viewer_module")
mkdir -p "$output/swagger-ui"
install -m 644 "$viewer"/dist/{swagger-ui.css,swagger-ui-bundle.js} "$output/swagger-ui"
