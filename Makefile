PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint

demo: .venv/.demo
	$(BIN)/eccr demo
	$(BIN)/eccr train --model demo-model --minutes 1
	$(BIN)/eccr recommend --model demo-model nova-20 -k 3

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[llm,server]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[llm,server,spark,dev]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
