PYTHON ?= python3
BIN := .venv/bin
# As variables, they also reach the build, whose kernels are of use only with the same Numba.
PINNED := PIP_CONSTRAINT="$(CURDIR)/constraints.txt" PIP_BUILD_CONSTRAINT="$(CURDIR)/constraints.txt"
INSTALL := $(PINNED) $(BIN)/pip install --quiet

SHOPIFY_SCHEMA := admin_2026-10.json.gz

.PHONY: demo test lint

demo: .venv/.demo
	$(BIN)/eccr demo
	$(BIN)/eccr recommend --model demo-model nova-20 -k 3

test: .venv/.dev .venv/$(SHOPIFY_SCHEMA)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[server]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[llm,server,spark,dev]"
	touch $@

# The sync's tests validate and run its queries on Shopify's own schema.
.venv/$(SHOPIFY_SCHEMA): | $(BIN)/pip
	cd .venv && package=$$(npm pack --silent @shopify/dev-mcp@1.16.0) \
		&& tar -xzmf $$package --strip-components=3 package/dist/data/$(SHOPIFY_SCHEMA) && rm $$package

$(BIN)/pip:
	$(PYTHON) -m venv .venv
