PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs plugins example bench

$(BIN)/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: $(BIN)/.installed
	@$(BIN)/sia demo

test: $(BIN)/.installed
	$(BIN)/python -m pytest --quiet --numprocesses auto -m 'not slow'

lint: $(BIN)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the command reference and the schemas from the declared operations.
docs: plugins
	$(BIN)/python docs/generate.py

# Rewrites the plugins, the marketplaces and the hosts' support table from adapters/ and plugins/source/.
plugins: $(BIN)/.installed
	$(BIN)/python plugins/generate.py

example: $(BIN)/.installed
	folder=$$(mktemp -d) && $(BIN)/sia demo --folder $$folder >/dev/null && \
	rm -rf .sia-example $$folder/.sia/cache $$folder/.sia/local $$folder/.sia/project.lock $$folder/.sia/.gitignore && \
	mv $$folder/.sia .sia-example

bench: $(BIN)/.installed
	$(BIN)/python benchmarks/hot_path.py
