PYTHON ?= python3
BIN := .venv/bin
RESULTS := benchmarks/results

.PHONY: demo install test bench stress

demo: install
	$(BIN)/streamcut demo

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# Tests run side by side, so idle threads must sleep rather than spin.
test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
	OMP_WAIT_POLICY=passive $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

bench: .venv/installed-dev
	$(BIN)/python benchmarks/targets.py --out $(RESULTS)/targets.json
	$(BIN)/python -m benchmarks.reading --out $(RESULTS)/reading.json
	$(BIN)/python -m benchmarks.interfaces --out $(RESULTS)/interfaces.json

stress: .venv/installed-dev
	$(BIN)/python -m benchmarks.error_rates --out $(RESULTS)/error_rates.json
	$(BIN)/python -m benchmarks.faults --out $(RESULTS)/faults.json
	$(BIN)/python -m benchmarks.load --out $(RESULTS)/load.json
	$(BIN)/python -m benchmarks.fuzz
