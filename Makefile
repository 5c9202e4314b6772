VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
CREATED := .venv/for-python-$(VERSION)
READY := .venv/installed
COMPILE := uv pip compile --quiet --upgrade --universal --python-version $(VERSION) --no-header --no-annotate

.PHONY: demo test lint install install-training lock

demo: $(READY)
	$(BIN)/gestured demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(READY)

install-training: $(READY)
	$(BIN)/pip install --quiet -r requirements-training.lock

$(READY): $(CREATED) requirements.lock pyproject.toml hatch_build.py
	$(BIN)/pip install --quiet -r requirements.lock -e .
	touch $@

# --clear, because an environment of another Python cannot be upgraded in place.
$(CREATED):
	@$(PYTHON) --version 2>/dev/null | grep -qF "Python $(VERSION)." || { \
		echo "gestured needs Python $(VERSION), and '$(PYTHON)' is missing or is another. Get it in one of these ways:"; \
		echo "    uv python install $(VERSION)"; \
		echo "    pyenv install $(VERSION)"; \
		echo "    conda create -n gestured -c conda-forge python=$(VERSION) && conda activate gestured"; \
		echo "If you have it elsewhere: make PYTHON=/path/to/python$(VERSION)"; exit 1; } >&2
	$(PYTHON) -m venv --clear .venv
	touch $@

# Needs uv.
lock:
	$(COMPILE) --group dev pyproject.toml -o requirements.lock
	$(COMPILE) --group training --constraints requirements.lock -o requirements-training.lock
