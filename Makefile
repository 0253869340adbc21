# Each target sets up what it needs in $(VENV). Choose another Python with, say,
#   make test PYTHON=python3.13 VENV=.venv-3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs bench

demo: $(VENV)/.has-test
	$(BIN)/sktexture search $(FOLDER)

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs
	rm -rf docs/_build docs/generated
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/sphinx-build -W --keep-going -q docs docs/_build/html

bench: $(VENV)/.has-test $(VENV)/.has-plot
	-$(BIN)/pip install -q -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# $(VENV)/.has-NAME records that the extra NAME is installed.
.PRECIOUS: $(VENV)/.has-%
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
