PYTHON ?= python3
BIN := .venv/bin
BESIDE := app.py data pipeline queries views pages
RESULTS := benchmarks/results
CASCADE_ROWS := cascade_saving cascade_vs_eager cascade_predict cascade_export

.PHONY: demo review install lint pytest test bench stress

demo: install
	$(BIN)/streamcut demo

# For saved scores: all but the libraries that run networks.
review: .venv/installed-review
	$(BIN)/streamcut serve --open

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/installed-review: requirements-review.txt requirements.txt pyproject.toml hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements-review.txt
	$(BIN)/pip install --no-deps -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# mypy and import-linter do not follow a package's __path__, so they get the wheel's layout as links.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf .installed && mkdir -p .installed/streamcut
	cd .installed/streamcut && ln -s ../../streamcut/* $(addprefix ../../,$(BESIDE)) .
	cd .installed && ../$(BIN)/lint-imports --no-logo --no-cache ../pyproject.toml
	cd .installed && ../$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache streamcut

test: .venv/installed-dev
	$(MAKE) -j2 lint pytest

# Tests run side by side, so idle threads must sleep rather than spin. They start hundreds of
# processes, which would each compile the source where Python is told to keep no bytecode.
pytest: .venv/installed-dev
	$(BIN)/python -m compileall -q streamcut $(BESIDE)
	OMP_WAIT_POLICY=passive OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

bench: .venv/installed-dev
	$(BIN)/python benchmarks/targets.py --out $(RESULTS)/targets.json
	$(BIN)/python benchmarks/targets.py latency_vs_eager latency_vs_best_runtime $(CASCADE_ROWS) --avx2 --out $(RESULTS)/targets_avx2.json
	$(BIN)/python -m benchmarks.large_verdicts --out $(RESULTS)/large_verdicts.json
	$(BIN)/python -m benchmarks.search_speed --out $(RESULTS)/search_speed.json
	$(BIN)/python -m benchmarks.reading --out $(RESULTS)/reading.json
	$(BIN)/python -m benchmarks.python_interface --out $(RESULTS)/python_interface.json
	$(BIN)/python -m benchmarks.interfaces --out $(RESULTS)/interfaces.json

stress: .venv/installed-dev
	$(BIN)/python -m benchmarks.error_rates --out $(RESULTS)/error_rates.json
	$(BIN)/python -m benchmarks.retraining --out $(RESULTS)/retraining.json
	$(BIN)/python -m benchmarks.plan_power --out $(RESULTS)/plan_power.json
	$(BIN)/python -m benchmarks.search_risk --out $(RESULTS)/search_risk.json
	$(BIN)/python -m tests.stress.demo
	$(BIN)/python -m tests.stress.faults --out $(RESULTS)/faults.json
	$(BIN)/python -m tests.stress.load --out $(RESULTS)/load.json
	$(BIN)/python -m tests.stress.fuzz
