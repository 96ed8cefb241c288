PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: demo test lint benchmarks settings

demo: .venv/installed
	$(BIN)/fmridx --cores $(CORES)

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadgroup

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

benchmarks: .venv/installed
	$(BIN)/python -m benchmarks.run

settings: .venv/installed
	$(BIN)/python docs/settings.py

.venv/installed: pyproject.toml envs/requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/requirements.txt --editable ".[dev]"
	touch $@
