PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv-oldest/bin
PEERS := .venv-benchmarks/bin
INSTALL := -m pip install --quiet --constraint constraints.txt
# A file's tests share fixtures, so each file stays on one worker.
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-oldest docs benchmarks saved-models

demo: .venv/installed
	$(BIN)/kohonet demo

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python $(PYTEST)

# The tests, with every library at the lower bound that pyproject.toml states.
test-oldest: .venv-oldest/installed
	$(OLDEST)/python $(PYTEST)

# The site mirrors the repository, so that one link works in both.
docs: .venv/installed-for-tests
	rm -rf build/manual
	mkdir -p build/manual
	cp -R README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs examples build/manual
	$(BIN)/mkdocs build --strict
	@echo "Open build/site/index.html"

# DATA is a folder of public tables, and ONLY names some of the benchmarks; see docs/speed.md.
benchmarks: .venv-benchmarks/installed
	$(PEERS)/python benchmarks/run.py $(if $(DATA),--data $(DATA)) $(ONLY)

# Before a release that brings a new format of the model file.
saved-models: .venv/installed-for-tests
	$(BIN)/python tests/save_models.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/python $(INSTALL) --editable ".[dev]"
	touch $@

# Built, not editable, so that it keeps kernels of its own and the wheel is tested too.
.venv-oldest/installed: pyproject.toml $(shell find src -name __pycache__ -prune -o -type f -print)
	test -d .venv-oldest || $(PYTHON) -m venv .venv-oldest
	$(OLDEST)/python .ci/lower_bounds.py > .venv-oldest/constraints.txt
	$(OLDEST)/python -m pip install --quiet --constraint .venv-oldest/constraints.txt ".[test]"
	touch $@

.venv-benchmarks/installed: pyproject.toml constraints.txt benchmarks/peers.txt
	$(PYTHON) -m venv .venv-benchmarks
	$(PEERS)/python $(INSTALL) --editable ".[dask]" --requirement benchmarks/peers.txt
	touch $@
