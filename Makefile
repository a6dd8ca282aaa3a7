# `make run` and `make test` set up all that they need. ARGS goes to `modelyard up` or to pytest.
PYTHON ?= python3
# The GPU packages: auto, cuda12, cuda13 or none.
CUDA_EXTRA ?= auto
BIN := .venv/bin
NPM := npm --prefix frontend
PACKAGES := frontend/node_modules/.package-lock.json
PAGES := platform/modelyard/site/static/index.html
# Folders are listed too, so that deleting a file also causes a build.
PAGE_SOURCES := $(shell find frontend -mindepth 1 \( -name node_modules -o -name openapi.json -o -name schema.d.ts \) -prune -o -print)
# Checks get a data folder of their own, so that they never touch a real one.
DJANGO := env -u MODELYARD_DATABASE_URL MODELYARD_DATA_DIR=.venv/scratch
# It runs after every install, since the development packages hold a CuPy that may not suit the driver.
GPU_PACKAGES := $(BIN)/python requirements/cuda.py "$(CUDA_EXTRA)"
# pip would use one core, and compile the packages' own tests too. Like pip, this passes over a file that is not valid.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 -x '/tests/' engine .venv/lib || true
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
BENCHMARKS := $(addprefix bench-,auto batch_prediction compression distributed eager images inference ingest \
	large_table launch logs memory notebooks pipelines presets scheduling serving tracking upload)

.PHONY: run test test-slow lint lint-python lint-frontend format openapi bench $(BENCHMARKS) gpu wheel lock

run: .venv/run.stamp $(PAGES)
	@$(GPU_PACKAGES)
	@exec $(BIN)/modelyard up $(ARGS)

# A file's tests stay together, and the files stay in order, since neighbours share running servers.
test: .venv/dev.stamp $(PAGES)
	@$(GPU_PACKAGES)
	$(NPM) test
	$(BIN)/pytest -m "not slow" --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

# Repeats and the engine's sweeps come last, and the sweeps spread over the cores. Other tests stay with their file (tests/conftest.py).
test-slow: .venv/dev.stamp $(PAGES)
	@$(GPU_PACKAGES)
	$(BIN)/pytest -m slow --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: lint-python lint-frontend

lint-python: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(DJANGO) $(BIN)/mypy
	$(BIN)/lint-imports
	$(DJANGO) $(BIN)/modelyard manage makemigrations --check --dry-run

lint-frontend: openapi $(PACKAGES)
	$(NPM) run types
	$(NPM) run lint

format: .venv/dev.stamp $(PACKAGES)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(NPM) run format

openapi: .venv/dev.stamp
	$(DJANGO) $(BIN)/python -m modelyard.site.openapi > frontend/openapi.json

# ARGS goes to the suite: `make bench ARGS=--help`.
bench: .venv/bench.stamp
	@$(BIN)/python -m benchmarks.suite $(ARGS)

$(BENCHMARKS): bench-%: .venv/dev.stamp
	$(BIN)/python -m benchmarks.$* $(ARGS)

bench-distributed bench-images: .venv/bench.stamp
bench-serving: .venv/mlserver/bin/mlserver
bench-tracking: .venv/mlflow/bin/mlflow

# The whole of MLflow, in the version of the client that the tests use.
.venv/mlflow/bin/mlflow: requirements/dev.txt | .venv/dev.stamp
	$(BIN)/python -m venv .venv/mlflow
	.venv/mlflow/bin/pip install --quiet --disable-pip-version-check $$(sed -n 's/^mlflow-skinny/mlflow/p' $<)
	@touch $@

# MLServer pins packages that Modelyard needs in other versions. With httptools, its HTTP parser is the quick one.
# Its workers do not start with a later uvloop, and pip finds no matching pair of its OpenTelemetry packages by itself.
.venv/mlserver/bin/mlserver: | .venv/dev.stamp
	$(BIN)/python -m venv .venv/mlserver
	.venv/mlserver/bin/pip install --quiet --disable-pip-version-check mlserver==1.7.1 httptools uvloop==0.21.0 \
		opentelemetry-instrumentation-fastapi==0.67b1 opentelemetry-instrumentation-grpc==0.67b1

# On a machine that has the engine's dependencies and pytest, `python -m benchmarks.gpu` needs no set-up.
gpu: .venv/dev.stamp
	@$(GPU_PACKAGES)
	@$(BIN)/python -m benchmarks.gpu $(ARGS)

# PyTorch is large and only benchmarks and the test of a DDP script use it, so it stays out of the lock files. Their pins still hold.
.venv/bench.stamp: .venv/dev.stamp
	@echo "Installing PyTorch. The first time takes a few minutes."
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --constraint requirements/dev.txt torch==2.13.0
	@$(COMPILE)
	@touch $@

wheel: .venv/dev.stamp
	$(BIN)/python -m build --wheel --no-isolation

# Needs uv. The pins hold for every supported Python and system. An extra's file holds only what it adds.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-annotate --no-header pyproject.toml --group build
lock:
	$(LOCK) --group dev --output-file requirements/dev.txt $(ARGS)
	$(LOCK) --constraints requirements/dev.txt --output-file requirements/run.txt
	$(LOCK) --extra cuda12 --constraints requirements/dev.txt --output-file requirements/cuda12.txt $(ARGS)
	$(LOCK) --extra cuda13 --constraints requirements/dev.txt --output-file requirements/cuda13.txt $(ARGS)
	for file in requirements/cuda*.txt; do grep -vxFf requirements/run.txt $$file > $$file.new && mv $$file.new $$file; done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Modelyard needs Python 3.11 or later, not %d.%d. Name one with: make PYTHON=python3.11" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv

.venv/%.stamp: requirements/%.txt pyproject.toml | $(BIN)/pip
	@echo "Installing the Python packages. The first time takes a few minutes."
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --no-deps --requirement $<
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@$(COMPILE)
	@touch $@

$(PACKAGES): frontend/package-lock.json
	@node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 1000 + b >= 20019 ? 0 : 1)' \
		|| { echo "Modelyard needs Node 20.19 or later to build its pages." >&2; exit 1; }
	$(NPM) ci --no-audit --no-fund
	@touch $@

$(PAGES): $(PACKAGES) $(PAGE_SOURCES)
	$(NPM) run build
