PYTHON ?= python3
VENV ?= .venv
QUARTO_ENV ?= .quarto-env
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

# Quarto comes from conda-forge, unless it is installed already.
ifeq ($(shell command -v quarto),)
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
QUARTO := $(QUARTO_ENV)/bin/quarto
WITH_QUARTO := $(CONDA) run --prefix "$(abspath $(QUARTO_ENV))"
endif

.PHONY: demo test test-browser test-firefox test-embedder test-packaging lint export docs serve readme

demo: $(VENV)/.runtime
	"$(BIN)/catsphere" demo

test: $(VENV)/.development
	"$(BIN)/pytest" -n 2 --dist worksteal

test-browser: $(VENV)/.development
	"$(BIN)/pytest" -m browser

test-firefox: $(VENV)/.development
	"$(BIN)/pytest" -m firefox

test-embedder: $(VENV)/.development
	"$(BIN)/pytest" -m embedder

test-packaging: $(VENV)/.development
	"$(BIN)/pytest" -m packaging

lint: $(VENV)/.development
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

export: $(VENV)/.development
	"$(BIN)/ruff" format .
	"$(BIN)/nbdev-export"
	"$(BIN)/nbdev-clean"

docs: $(VENV)/.development $(QUARTO)
	$(WITH_QUARTO) "$(BIN)/python" -m tools.docs site

# The search needs a server: a page opened as a file cannot load its index.
serve:
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory _docs

readme: $(VENV)/.development $(QUARTO)
	$(WITH_QUARTO) "$(BIN)/python" -m tools.docs readme

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "catsphere needs Python 3.11 or later: add PYTHON=python3.11 to the command")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.runtime: settings.ini setup.py pyproject.toml | $(VENV)/pyvenv.cfg
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.development: settings.ini setup.py pyproject.toml | $(VENV)/pyvenv.cfg
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable ".[all,dev]"
	touch $@ $(VENV)/.runtime

$(QUARTO_ENV)/bin/quarto:
	$(if $(CONDA),,$(error Install Quarto, or else micromamba, mamba or conda to fetch it))
	$(CONDA) create --yes --quiet --prefix "$(abspath $(QUARTO_ENV))" --override-channels --channel conda-forge "quarto=1.9"
