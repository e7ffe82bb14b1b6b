# Debian's packages are for Debian's interpreter. Elsewhere, set PYTHON to one with what test/require-modules.sh lists.
PYTHON ?= /usr/bin/python3
DIST   ?= ../../dist
HEADGATE_BINARY ?= ../../bin/headgate
export PYTHON

.PHONY: prerequisites lint format test dist driver

prerequisites:
	@test/require-modules.sh

lint: prerequisites
	$(PYTHON) -m black --check --quiet --diff .
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy

format: prerequisites
	$(PYTHON) -m black --quiet .

test: prerequisites
	HEADGATE_BINARY='$(abspath $(HEADGATE_BINARY))' $(PYTHON) -m pytest -q

# setuptools writes beside the source, and packs what an earlier build left there, so it is given a copy.
dist: prerequisites
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -R pyproject.toml README.md ../../LICENSE src "$$copy" && \
	$(PYTHON) -m pip wheel --quiet --no-deps --no-index --no-build-isolation --wheel-dir '$(DIST)' "$$copy"

driver: prerequisites
