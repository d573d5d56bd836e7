PYTHON ?= python$(shell cat .python-version)
CONFIG ?= configs/digits.yaml
BIN := .venv/bin
READY := .venv/.ready
# What `make check` times the working tree against. Default: see .ci/base-commit.
AGAINST ?=

# Exercises every kernel, so it also runs bounds-checked and without this CPU's vector instructions.
KERNEL_TESTS := tests/kernels tests/algorithms tests/data

# Users have this release, which .python-version cannot name until CatBoost has a build for it.
NEWEST_PYTHON ?= python3.15
NEWEST := .venv/newest
# Together these use every dependency, and compile few kernels.
NEWEST_TESTS := tests/experiment/config/test_document.py tests/data/formats/parquet tests/data/named \
	tests/kernels/vectors tests/kernels/test_parallel.py tests/peers/test_onedal.py \
	tests/peers/test_boosting.py::test_nominal_columns_are_passed_as_nominal \
	tests/peers/test_same_problem.py::test_kmeans_from_shared_centres_ends_where_ours_does \
	tests/cli/test_load.py::test_readers_are_compared_and_drawn \
	tests/report/formats/test_html.py::test_the_page_has_every_part_and_asks_for_no_other_file \
	tests/runner/executors/cluster/test_cluster.py::test_two_hosts_give_a_local_runs_errors

.PHONY: bench check baseline test lint test-bounds test-portable test-newest clean

bench: $(READY)
	$(BIN)/mlbench run $(CONFIG) $(ARGS)

check: $(READY)
	$(BIN)/mlbench run configs/ci.yaml --out results/ci.json >/dev/null
	$(BIN)/mlbench compare results/baseline.json results/ci.json --ignore-times
	@if base=$$(.ci/base-commit $(AGAINST)); then \
		set -x; $(BIN)/mlbench check configs/ci.yaml --against "$$base" $(ARGS); \
	else [ $$? = 3 ]; fi

baseline: $(READY)
	$(BIN)/mlbench run configs/ci.yaml --out results/ci.json
	sed 's|$(CURDIR)/||g' results/ci.json >results/baseline.json

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal $(ARGS)

test-bounds: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto --dist worksteal $(KERNEL_TESTS)

test-portable: $(READY)
	NUMBA_CPU_NAME=generic $(BIN)/pytest -q -n auto --dist worksteal $(KERNEL_TESTS)

# Only what the tests import is compiled to bytecode, and only once.
test-newest: $(NEWEST)/.ready
	PYTHONDONTWRITEBYTECODE= $(NEWEST)/bin/pytest -q $(NEWEST_TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable ".[dev,peers,dask]"
	touch $@

$(NEWEST)/.ready: $(READY)
	$(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install --quiet --no-compile --editable ".[peers,dask]" pytest hypothesis pandas
	touch $@

clean:
	rm -rf .venv
