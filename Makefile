PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS := hdfs,json,parquet,plot,ray,s3
# A plain path entry: setuptools' default import hook would slow every start.
INSTALL := $(BIN)/pip install --quiet --no-build-isolation --config-settings editable_mode=compat

.PHONY: build demo test test-interop test-cluster test-faults lint bench bench-cluster clean

build: $(VENV)/.installed
	$(BIN)/python setup.py --quiet build_ext --inplace

demo: build
	$(BIN)/fastmr run examples/word_lengths.py README.md docs

test: build $(VENV)/.group-test
	$(BIN)/pytest

# Against real Hadoop, HDFS and S3 servers. Needs Java, Maven and SeaweedFS.
test-interop: build $(VENV)/.group-test
	$(BIN)/pytest tests/interop

# On a real Ray cluster, in namespaces: only loopback, and a private disk for each node. Linux.
ISOLATED := unshare --map-root-user --net --mount sh -c 'ip link set lo up && exec "$$@"' isolated
test-cluster: build $(VENV)/.group-test
	$(ISOLATED) $(BIN)/pytest tests/cluster

# Kills workers and drivers at random moments; `make test` has a short version.
test-faults: build $(VENV)/.group-test
	FASTMR_FAULT_RUNS=200 $(BIN)/pytest tests/faults

.PHONY: test-package
# The sdist and the wheel, in a clean environment. Needs Debian's dict-gcide, or PROSE=FILE.gz.
test-package:
	$(PYTHON) -m venv $(VENV)-package
	$(VENV)-package/bin/pip install --quiet 'build>=1.4'
	tests/package/run $(VENV)-package/bin/python $(PROSE)

lint: build $(VENV)/.group-test $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(find ext examples tests bench -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest fastmr._ext --mypy-config-file pyproject.toml \
		--ignore-missing-stub --ignore-disjoint-bases \
		--allowlist tests/stubtest-allowlist.txt --ignore-unused-allowlist

bench: build $(VENV)/.group-bench
	$(BIN)/pytest bench/kernels
	$(BIN)/python -m bench $(GOALS)

bench-cluster: build $(VENV)/.group-bench
	$(ISOLATED) $(BIN)/python -m bench.cluster $(GOALS)

clean:
	rm -rf build dist *.egg-info $(VENV) fastmr/_ext
	find ext -name '*.so' -delete

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/pip install --quiet --group build
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(INSTALL) --editable .
	touch $@

$(VENV)/.group-%: $(VENV)/.installed
	$(INSTALL) --group $* --editable '.[$(EXTRAS)]'
	touch $@
