PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
# Without cached bytecode, every Ansible run would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test test-peers test-sweep test-guest test-release test-live bench docs lint

setup: .venv/ready

.venv/ready: pyproject.toml requirements.txt tests/requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	touch $@

demo: setup
	$(BIN)/ansible-playbook spindle.virt.demo

test: setup
	$(BIN)/pytest -n auto --dist worksteal --timeout 300

test-peers: setup
	$(BIN)/pytest --timeout 900 tests/peers

test-sweep: setup
	$(BIN)/pytest -n auto --dist worksteal tests/sweep

test-guest: setup
	$(BIN)/pytest tests/guest

test-release: setup
	$(BIN)/pytest tests/release

test-live: setup
	$(BIN)/pytest tests/live --live-config="$(CONFIG)" --live-endpoint="$(ENDPOINT)"

bench: setup
	PYTHONPATH=tests $(BIN)/python -m bench $(ONLY)

docs: setup
	$(BIN)/python tools/reference.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy tools
	$(BIN)/ansible-lint
