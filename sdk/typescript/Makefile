# `make test` needs HEADGATE_BINARY, the path of a built server.
HEADGATE_BINARY ?= ../../bin/headgate
INSTALLED := node_modules/.package-lock.json
BUILT := dist/cjs/package.json

.PHONY: prerequisites lint test dist driver programs

prerequisites: $(INSTALLED)

programs:
	@../../scripts/require-programs.sh node npm

$(INSTALLED): package-lock.json | programs
	npm ci --ignore-scripts --loglevel=error

$(BUILT): $(INSTALLED) $(wildcard src/*.ts) tsconfig.json tsconfig.cjs.json
	npm run --silent build

driver: $(BUILT)

lint: $(INSTALLED)
	npm run --silent lint

test: $(BUILT)
	HEADGATE_BINARY='$(abspath $(HEADGATE_BINARY))' npm test --silent

dist: $(BUILT)
	mkdir -p ../../dist
	npm pack --silent --pack-destination ../../dist
