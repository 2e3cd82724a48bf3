PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test

demo: .venv/runtime
	@$(BIN)/extruder-gateway demo

# Many tests wait on a network or a clock, so there are more workers than cores.
test: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile -ra

.venv/runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one with: make PYTHON=python3.11 $(MAKECMDGOALS)")'
	@echo "Installing into .venv. This takes a minute, once."
	@$(PYTHON) -m venv .venv
	@$(INSTALL) -e .
	@touch $@

.venv/tools: .venv/runtime
	@$(INSTALL) -e '.[test]'
	@touch $@
