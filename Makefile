PORT ?= 8000
PYTHON ?= python3

BIN := .venv/bin
# uv does not read pip's configuration, so hand it the index that pip would use.
INDEX = $(or $(PIP_INDEX_URL),$(shell $(BIN)/pip config get global.index-url 2>/dev/null))
UV = $(if $(INDEX),UV_DEFAULT_INDEX="$${UV_DEFAULT_INDEX:-$(INDEX)}") $(BIN)/uv
INSTALL = $(UV) pip install --quiet --python $(BIN)/python --compile-bytecode
COMPILE = $(UV) pip compile --quiet --universal --python-version 3.11 --no-header
WORKERS := --numprocesses auto --maxprocesses 8 --dist worksteal

.PHONY: run install test test-sqlite test-postgres lint bench docs lock

run: .venv/.runtime
	@$(BIN)/python -m compileall -q marketplace
	@SANDMARKET_DATA="$${SANDMARKET_DATA:-$(CURDIR)/.data}" \
		exec $(BIN)/sandmarket serve --examples --port $(PORT)

# An editable install has no bytecode, and where Python may not write any, each command would compile.
install: .venv/.development
	@$(BIN)/python -m compileall -q marketplace

test: install
	@$(MAKE) --no-print-directory --jobs 2 --keep-going test-sqlite test-postgres

# Tests start many processes, which should not each compile the same modules.
test-sqlite test-postgres: export PYTHONDONTWRITEBYTECODE =

test-sqlite: install
	$(BIN)/pytest $(WORKERS)

# It prints at its end, so as not to mix with the other pass.
test-postgres: install
	@report=$$($(BIN)/python -m tests.on_postgres --quiet -m both_databases tests/site 2>&1); status=$$?; \
		printf '\nOn PostgreSQL:\n%s\n' "$$report"; exit $$status

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# make bench ARGS="cards layout --seed 7"
bench: install
	$(BIN)/python -m benchmarks $(ARGS)

docs: install
	$(BIN)/python -m tests.cli.reference

# Keeps the versions already locked; make lock ARGS=--upgrade moves them on.
lock: | $(BIN)/uv
	@$(COMPILE) $(ARGS) pyproject.toml --output-file requirements.txt
	@$(COMPILE) $(ARGS) --group dev --constraints requirements.txt --output-file requirements-dev.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or \
		sys.exit("Sandmarket needs Python 3.11 or later. Name one: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.runtime: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing requirements.txt into .venv"
	@$(INSTALL) --requirements requirements.txt --editable .
	@touch $@

.venv/.development: requirements-dev.txt .venv/.runtime
	@echo "Installing requirements-dev.txt into .venv"
	@$(INSTALL) --requirements requirements-dev.txt
	@touch $@
