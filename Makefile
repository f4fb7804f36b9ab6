PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint bench slurm browser

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

run: install
	$(BIN)/genefill run

test: install
	$(BIN)/pytest -q -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(PARTS)

browser: install
	$(BIN)/python -m pip install --quiet --editable ".[browser]"
	$(BIN)/pytest -q tests/browser

slurm: install
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/slurm/sweep.sh
