PYTHON ?= python3
BIN := .venv/bin
# Passed through the environment, so that a file's name is never read as shell code.
export FILE

.PHONY: install run test test-slow lint docs bench bench-full

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# The demo has a study of its own, so its made-up posts never mix with real ones.
run: install
ifdef FILE
	$(BIN)/extremism run "$$FILE"
	$(BIN)/extremism report -o report.html
else
	$(BIN)/extremism --study demo run extremism/data/demo.jsonl
	$(BIN)/extremism --study demo report -o report.html
endif

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Regenerate the pages that are written from the code.
docs: install
	$(BIN)/python -m scripts.reference
	$(BIN)/python scripts/schema_docs.py

.venv/peers: .venv/installed benchmarks/peers.txt
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --requirement benchmarks/peers.txt
	touch $@

bench: .venv/peers
	$(BIN)/python -m benchmarks

bench-full: .venv/peers
	$(BIN)/python -m benchmarks --posts 10000 --posts 100000 --posts 1000000
