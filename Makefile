PYTHON ?= $(shell for p in python3 python3.12 python3.11 python3.10; do \
	$$p -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
READY := .venv/installed

.PHONY: demo test lint install lock

demo: $(READY)
	$(BIN)/gestured demo

test: $(READY)
	$(BIN)/pytest -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(READY)

# --no-deps, because the lock leaves out what mediapipe declares and gestured never loads.
$(READY): requirements.lock pyproject.toml
	@test -n "$(PYTHON)" || { echo "gestured needs Python 3.10, 3.11 or 3.12: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.10 --no-header --no-annotate --group dev \
		--excludes requirements.exclude pyproject.toml requirements.in -o requirements.lock
