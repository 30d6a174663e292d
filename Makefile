PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder
# The tests start the command hundreds of times.
unexport PYTHONDONTWRITEBYTECODE
# Lints and formats the JavaScript and CSS. Only `lint` and `format` need Node.
BIOME := npx --yes @biomejs/biome@2.6.11

.PHONY: help run test test-slow fuzz lint format bench screenshots

help: ## List these commands
	@grep -E '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /\t/' | expand -t 14

run: .venv/installed ## Open the app. Pass options as ARGS="data.tfrecord --port 9000"
	$(BIN)/augscope open $(ARGS)

test: .venv/installed-test ## Run the tests, but for the slow ones
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/installed-test ## Run the other tests: those in Chromium, and the longest
	$(PYTEST) -m slow $(ARGS)

fuzz: .venv/installed-test ## Fuzz each parser for five minutes
	AUGSCOPE_FUZZ_SECONDS=300 $(BIN)/python -m pytest -n 2 -rA $(or $(ARGS),tests/fuzz)

lint: .venv/installed-lint ## Check style, types and the direction of imports. Needs Node
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

format: .venv/installed-lint ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIOME) check --write

bench: .venv/installed-test .venv/installed-bench ## Measure every figure in the docs
	.ci/judges
	for name in $(or $(ARGS),training export writers datasets opening shuffling reading page ops tuning advice scaling health results); do $(BIN)/python -m benchmarks.$$name || exit 1; done

screenshots: .venv/installed-test ## Make the generated pages and the pictures in the docs again
	$(BIN)/python -m docs.make_reference
	$(BIN)/python -m docs.make_op_names
	$(BIN)/python -m docs.make_screenshots

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Augscope needs Python 3.11 or newer. Try: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	@touch $@

# Compiling every module of TensorFlow would take longer than installing it.
.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -e '.[$*]'
	@touch $@ .venv/installed
