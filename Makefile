PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
GENEFILL_PEERS ?= $(CURDIR)/benchmarks/.peers
PEERS_RSCRIPT := $(GENEFILL_PEERS)/leaderboard/bin/Rscript
GENEFILL_RSCRIPT ?= $(PEERS_RSCRIPT)

.PHONY: install run test lint reference versions bench leaderboard slurm browser

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# Two of the experiment's four patterns, and the fewest seeds that get a test, so that it ends within a minute.
run: install
	$(BIN)/genefill run experiment=five_papers missingness=random,prediction 'seed=range(6)'
	@echo "Outside the virtual environment, open the dashboard with: $(BIN)/genefill ui"

test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

versions:
	PYTHON="$(PYTHON)" .ci/versions

reference: install
	$(BIN)/python tools/reference.py

bench: install
	$(BIN)/python -m benchmarks $(PARTS)

$(PEERS_RSCRIPT):
	micromamba create -qy -p $(GENEFILL_PEERS)/leaderboard -c conda-forge r-softimpute r-missforest

# The conda environment is made only if GENEFILL_RSCRIPT names no other R.
leaderboard: install $(filter $(PEERS_RSCRIPT),$(GENEFILL_RSCRIPT))
	GENEFILL_RSCRIPT="$(GENEFILL_RSCRIPT)" $(BIN)/genefill run experiment=leaderboard
	$(BIN)/python -m benchmarks.leaderboard

browser: install
	$(BIN)/python -m pip install --quiet --editable ".[browser]"
	$(BIN)/pytest -q tests/browser

slurm: install
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/slurm/sweep.sh
