PYTHON ?= python3
BIN := .venv/bin
# The tests start SIA thousands of times, and without bytecode each start compiles it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs plugins promises example bench vsix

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

# Rewrites the command reference and the schemas from the declared commands.
docs: plugins
	$(BIN)/python docs/generate.py

# Rewrites the plugins, the marketplaces and the hosts' support table from adapters/ and plugins/source/.
plugins: $(BIN)/.installed
	$(BIN)/python plugins/generate.py

# Adds what is new in the public surface to what every later version must keep.
promises: $(BIN)/.installed
	$(BIN)/python tests/promises/surface.py

example: $(BIN)/.installed
	folder=$$(mktemp -d) && $(BIN)/sia demo --folder $$folder >/dev/null && \
	rm -rf .sia-example $$folder/.sia/cache $$folder/.sia/local $$folder/.sia/project.lock $$folder/.sia/.gitignore && \
	mv $$folder/.sia .sia-example

# For parts and options: make bench ARGS=--help
bench: $(BIN)/.installed
	$(BIN)/python benchmarks/speed.py $(ARGS)

# Builds the editor extension in a copy, because everything under adapters/ goes into the wheel.
vsix: DIST ?= dist
vsix:
	rm -rf "$(DIST)/vscode/src" && mkdir -p "$(DIST)/vscode"
	cp -R adapters/vscode/. LICENSE "$(DIST)/vscode"
	cd "$(DIST)/vscode" && npm ci --prefer-offline && npm run check && npm run package -- --out ../sia.vsix
