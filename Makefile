# Needs only Python 3.11 or later. Everything is installed into .venv.

PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
Q ?= How many days of annual leave do I get?

.PHONY: ask test lint format docs constraints vendor
# Through the environment, so that quotes in a question never reach the shell.
ask: export QUESTION := $(value Q)

ask: .venv/core.installed
	@$(BIN)/openbook ask --kb .venv/handbook -- "$$QUESTION" examples/handbook

# Compiled first, as the tests start hundreds of processes, which may not be allowed to save bytecode.
test: lint
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_FLAGS)

lint: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev.installed
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

docs: .venv/dev.installed
	$(BIN)/python docs/generate.py

# Three packages have no newer wheels for Intel Macs.
INTEL_MAC := sys_platform == "darwin" and platform_machine == "x86_64"
ELSEWHERE := sys_platform != "darwin" or platform_machine != "x86_64"
last_wheel = -e 's/^$(1)==.*/&; $(ELSEWHERE)\n$(1)==$(2); $(INTEL_MAC)/'
FOR_INTEL_MACS := sed $(call last_wheel,cryptography,48.0.1) $(call last_wheel,onnxruntime,1.23.2) $(call last_wheel,text2num,2.5.2)

constraints:
	$(PYTHON) -m venv --clear .tools/pins
	.tools/pins/bin/python -m pip install --quiet ".[dev]"
	.tools/pins/bin/python -m pip freeze --exclude openbook | $(FOR_INTEL_MACS) > constraints.txt

# Bundles the page's libraries again. Only this needs Node.js.
vendor:
	npm install --no-package-lock --no-audit --no-fund
	node vendoring/build.js

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Openbook needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/core.installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing Openbook into .venv" >&2
	@$(INSTALL) --editable .
	@touch $@

.venv/dev.installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable ".[dev]"
	@touch $@ .venv/core.installed
