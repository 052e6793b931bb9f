PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint

demo: $(VENV)/.runtime
	$(BIN)/catsphere demo

test: $(VENV)/.development
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: settings.ini setup.py pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.development: settings.ini setup.py pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable ".[all,dev]"
	touch $@ $(VENV)/.runtime
