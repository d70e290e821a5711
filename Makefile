PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
TESTS ?= -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-lowest lint docs

run: .venv/.installed
	$(BIN)/stages answer --example

test: .venv/.installed-dev
	$(BIN)/python -m pytest $(TESTS)

# Tests the oldest version of each library that pyproject.toml allows, with today's test tools.
# UV_FLAGS can name a build of torch: make test-lowest UV_FLAGS="--torch-backend cpu"
test-lowest: .venv/.installed-dev
	$(BIN)/uv venv --clear --seed --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct $(UV_FLAGS) -e ".[demo,metrics]"
	$(BIN)/uv pip install --python $(LOWEST) $(UV_FLAGS) -e ".[test]"
	$(LOWEST)/bin/python -m pytest $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

docs: .venv/.installed-dev
	$(BIN)/python docs/make_api.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# On Linux, pip's torch brings gigabytes of CUDA. Without an NVIDIA GPU, uv is asked for the CPU build first.
# If that can't be had, the next step installs the usual one.
.venv/.torch: | $(BIN)/python
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! $(BIN)/python -m pip show -q torch 2>/dev/null; then \
		$(BIN)/python -m pip install -q uv && $(BIN)/uv pip install --python $(BIN)/python --torch-backend cpu torch \
		|| echo "The CPU build of torch can't be had, so the larger one will be installed."; \
	fi
	touch $@

.venv/.installed: pyproject.toml | .venv/.torch
	$(BIN)/python -m pip install -e .
	touch $@

.venv/.installed-dev: pyproject.toml | .venv/.torch
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/.installed
