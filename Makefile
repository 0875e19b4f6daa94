PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL = $(BIN)/pip install --disable-pip-version-check
# One more than the cores, since many tests wait for the processes that they start.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count() + 1, 6))')
# Huge pages spare NumPy and the compilers most of their page faults. Only glibc reads this.
test test-postgresql: export GLIBC_TUNABLES ?= glibc.malloc.hugetlb=1
# A file stays on one worker, which builds its fixtures once. tests/schedule.py gives the files' order.
PYTEST = $(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

.PHONY: install run test test-postgresql lint lock reference pictures

install: .venv/.installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Opwatch needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --quiet --constraint requirements.lock --editable '.[dev]'
	$(BIN)/python -m compileall -q bot changes dashboard opcheck opwatch runner
	touch $@

# REPO reaches the command through the environment, so that no character of it is read by the shell.
run: install
	@$(BIN)/opwatch serve --port $(PORT) $(if $(REPO),--watch="$$REPO",--sample)

test: install
	$(PYTEST) $(if $(ALL),,-m 'not slow')

test-postgresql: install
	$(PYTEST) --postgresql

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python -m docs.generator

pictures: install
	$(BIN)/python -m docs.pictures

# From a new environment, so that nothing installed by hand gets in.
lock:
	folder=$$(mktemp -d) && $(PYTHON) -m venv $$folder && $$folder/bin/pip install --quiet --editable '.[dev]' \
		&& $$folder/bin/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools > requirements.lock \
		&& rm -r $$folder
