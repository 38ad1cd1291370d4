PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test installed

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@

demo: setup
	$(BIN)/tailrex demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The demo from a wheel, outside the checkout. FROM=git+file:///path/to/clone builds it from a URL.
installed: setup
	$(BIN)/python .ci/installed.py $(FROM)
