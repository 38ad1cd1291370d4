PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-gpu installed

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
	CUDA_VISIBLE_DEVICES= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-gpu: setup
	$(BIN)/python -c "import torch; torch.zeros(1).cuda()"
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 4 -k "cuda or test_gpu or test_captured or test_batched"

# The demo from a wheel, outside the checkout. FROM=git+file:///path/to/clone builds it from a URL.
installed: setup
	$(BIN)/python .ci/installed.py $(FROM)
