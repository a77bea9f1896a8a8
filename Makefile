PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-benchmarks/bin
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: demo test benchmarks

demo: .venv/installed
	$(BIN)/kohonet demo

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# DATA is a folder of public tables, and ONLY names some of the benchmarks; see docs/speed.md.
benchmarks: .venv-benchmarks/installed
	$(PEERS)/python benchmarks/run.py $(if $(DATA),--data $(DATA)) $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/python $(INSTALL) --editable ".[dev]"
	touch $@

.venv-benchmarks/installed: pyproject.toml constraints.txt benchmarks/peers.txt
	$(PYTHON) -m venv .venv-benchmarks
	$(PEERS)/python $(INSTALL) --editable ".[dask]" --requirement benchmarks/peers.txt
	touch $@
