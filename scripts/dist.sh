#!/usr/bin/env bash
# Usage: dist.sh VERSION 'OS/ARCH...' BUILD-COMMAND...
# Writes one archive for each platform to dist/, and SHA256SUMS.
set -euo pipefail

readonly version=$1 platforms=$2
shift 2

# The licences of what is linked in ask that their texts travel with the binary.
notices() {
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/api | sort -u |
		while read -r module folder; do
			printf '\n===== %s\n\n' "$module"
			find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
		done
	printf '\n===== Swagger UI\n\n'
	cat openapi/swagger-ui/NOTICE
	printf '\n===== The web UI\n\n'
	cat web/dist/licenses.txt
}

rm -rf dist
for platform in $platforms; do
	export GOOS=${platform%/*} GOARCH=${platform#*/}
	name=headgate-$version-$GOOS-$GOARCH
	echo "$name"
	"$@" -o "dist/$name/headgate$(go env GOEXE)" ./cmd/api
	cp -R LICENSE README.md CONTRIBUTING.md docs deploy "dist/$name"
	mkdir "dist/$name/web" "dist/$name/bench" # the docs link to these READMEs
	cp web/README.md "dist/$name/web"
	cp bench/README.md "dist/$name/bench"
	for readme in sdk/*/README.md; do
		mkdir -p "dist/$name/${readme%/*}"
		cp "$readme" "dist/$name/$readme"
	done
	notices >"dist/$name/THIRD-PARTY-LICENSES"
	if [[ $GOOS == windows ]]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

cd dist
# macOS has only the second.
if command -v sha256sum >/dev/null; then sha256sum headgate-*; else shasum -a 256 headgate-*; fi >SHA256SUMS
