GOLANGCI_LINT_VERSION := v2.15.0
SWAG_VERSION          := v1.16.6
SWAGGER_UI_MODULE     := github.com/swaggo/files/v2@v2.0.2

# Tools are built outside the module, so that they add nothing to its requirements.
# The version in the path makes a new version rebuild them.
GOLANGCI_LINT := bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
SWAG          := bin/tools/swag-$(SWAG_VERSION)/swag

# npm writes this file last, so it stands for a finished install.
NODE_MODULES := web/node_modules/.package-lock.json
NPM          := npm --prefix web run --silent

# Every Go command, the linter's included, gets the same flags, so that each package is compiled once for all of them.
# nomsgpack leaves out Gin's MessagePack codec, which is large and which no route uses.
export GOFLAGS     := $(shell go env GOFLAGS) -trimpath -tags=nomsgpack
export CGO_ENABLED := 0

MODULES := . bench
# $(call in-each-sdk,TARGETS) runs the Makefile of each client but Go's, and stops at the first that fails.
in-each-sdk = for sdk in typescript python java; do $(MAKE) --no-print-directory -C sdk/$$sdk $(1) || exit; done
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# -s leaves out the debugger's tables. Stack traces and profiles still name functions and lines.
BUILD = go build -ldflags '-s -X main.version=$(VERSION)'
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# The linter runs go vet. Many tests mostly wait for a server or a background loop, so more run at once than a
# small machine has cores; but many more would hold each other up until calls time out.
GO_TEST := go test -vet=off -parallel 4

# The race detector makes SQLite and password hashing many times slower, and can find nothing of ours in them:
# SQLite is translated C that works in memory of its own, and argon2 is arithmetic on a private buffer.
# Their callers, SQLite's driver included, are still watched.
RACE := -race -gcflags=modernc.org/...=-race=false -gcflags=golang.org/x/crypto/argon2=-race=false

GENERATE_SCHEMA := go run ./openapi/fileschema
GENERATE_API = scripts/generate-api.sh $(SWAG) $(SWAGGER_UI_MODULE)

.PHONY: help build build-e2e dist test test-quick test-paused test-go test-ui test-clients lint lint-clients lint-go lint-ui lint-lua format generate generate-schema generate-api generate-ui check-generated bench prerequisites tools

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the static binary bin/headgate
	$(BUILD) -o bin/headgate ./cmd/api

build-e2e: ## Build bin/headgate-e2e, the same but with a clock that the browser tests can set
	$(BUILD) -tags=nomsgpack,testclock -o bin/headgate-e2e ./cmd/api

dist: ## Write archives for Linux, macOS and Windows, their checksums, and the clients' packages to dist/
	@scripts/require-programs.sh zip
	@scripts/dist.sh '$(VERSION)' '$(PLATFORMS)' $(BUILD)
	@$(call in-each-sdk,dist)

test: test-go test-clients test-ui ## Install missing programs, then run all tests

test-go: ## Run the Go tests with the race detector (flags in TESTFLAGS)
	@scripts/require-programs.sh
	@scripts/each-module.sh '$(MODULES)' env CGO_ENABLED=1 $(GO_TEST) $(RACE) $(TESTFLAGS) ./...

test-quick: ## Run the Go tests that need no server, without the race detector (flags in TESTFLAGS)
	@$(GO_TEST) -short -p 4 $(TESTFLAGS) ./...

test-paused: ## Run the Go tests while freezing them again and again, to find those that need a quick machine (flags in TESTFLAGS)
	@scripts/require-programs.sh
	$(GO_TEST) -p 4 -timeout 30m -exec '$(CURDIR)/scripts/with-pauses.sh' $(TESTFLAGS) ./...

test-ui: build-e2e $(NODE_MODULES) ## Run the browser tests
	@scripts/require-programs.sh chromium curl redis-server initdb
	$(NPM) test

test-clients: build ## Run each client's own tests, and sdk/cases.json against all (flags in TESTFLAGS)
	go build -o bin/go-driver ./client/internal/driver
	@$(call in-each-sdk,driver test HEADGATE_BINARY='$(CURDIR)/bin/headgate')
	HEADGATE_BINARY='$(CURDIR)/bin/headgate' $(GO_TEST) -parallel 5 -count 1 -tags=nomsgpack,clients $(TESTFLAGS) ./sdk

lint: lint-go lint-ui lint-lua lint-clients ## Run all linters

lint-clients: ## Run the linters and type checkers of the TypeScript, Python and Java clients
	@$(call in-each-sdk,lint)

lint-lua: ## Run luacheck on the module for nginx and the plug-in for Kong
	@scripts/require-programs.sh luacheck
	luacheck --quiet --no-color --std ngx_lua --globals kong --max-line-length 140 -- deploy/lua internal/gatewaytest/testdata

lint-ui: $(NODE_MODULES) ## Check the UI's types, and run ESLint and Prettier on it and its tests
	$(NPM) typecheck
	$(NPM) lint

lint-go: $(GOLANGCI_LINT) ## Run the linters on all Go code
	@scripts/each-module.sh '$(MODULES)' '$(CURDIR)/$(GOLANGCI_LINT)' run ./...

format: $(GOLANGCI_LINT) $(NODE_MODULES) ## Format all code
	$(NPM) format
	@scripts/each-module.sh '$(MODULES)' '$(CURDIR)/$(GOLANGCI_LINT)' fmt ./...

generate: generate-schema generate-ui ## Rewrite all generated files

generate-schema: ## Write openapi/schema.json, for the files of `headgate apply`, from their Go types
	$(GENERATE_SCHEMA) openapi

generate-ui: generate-api $(NODE_MODULES) ## Write the UI's API types, and its build in web/dist
	$(NPM) types
	$(NPM) build

generate-api: $(SWAG) ## Write openapi/openapi.json from the handlers' annotations, and copy its viewer
	$(GENERATE_API) openapi

check-generated: $(SWAG) $(NODE_MODULES) ## Fail if `make generate` would change anything
	@scripts/check-generated.sh openapi $(GENERATE_API)
	@scripts/check-generated.sh openapi $(GENERATE_SCHEMA)
	@scripts/check-generated.sh web/src/api $(NPM) types --
	@scripts/check-generated.sh web/dist $(NPM) build -- --logLevel warn --emptyOutDir --outDir

bench: build ## Measure speed against the baselines (flags in BENCHFLAGS; try BENCHFLAGS=-help)
	@scripts/require-programs.sh redis-server wrk
	cd bench && CGO_ENABLED=0 go build -trimpath -o ../bin/bench .
	bin/bench $(BENCHFLAGS)
	$(if $(BENCHFLAGS),,$(MAKE) bench-closing bench-room)

bench-room: ## Measure a check in a waiting room with 100 and with 100,000 in its queue
	go test ./internal/limiter/limitertest -run '^$$' -bench WaitingRoom

bench-closing: ## Measure making 100,000 statements final at one midnight
	go test ./internal/billing -run '^$$' -bench Closing -benchtime 1x

prerequisites: $(NODE_MODULES) ## Install the programs and packages that the tests need
	@scripts/require-programs.sh
	@$(call in-each-sdk,prerequisites)

tools: $(GOLANGCI_LINT) $(SWAG) ## Build the linter and the generator

$(NODE_MODULES): web/package-lock.json
	@scripts/require-programs.sh node npm
	npm --prefix web ci
	@touch $@

$(GOLANGCI_LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(SWAG):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/swaggo/swag/cmd/swag@$(SWAG_VERSION)
