PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS := hdfs,json,parquet,plot,s3
# A plain path entry: setuptools' default import hook would slow every start.
INSTALL := FASTMR_PREBUILT=1 $(BIN)/pip install --quiet --no-build-isolation \
    --config-settings editable_mode=compat

.PHONY: build demo test test-interop test-cluster test-faults lint clean
.PHONY: bench bench-scaling bench-cluster bench-kernels bench-page

build: $(VENV)/.installed
	$(BIN)/python setup.py --quiet build_ext --inplace

demo: build
	$(BIN)/fastmr run examples/word_lengths.py README.md 'docs/*.md'

test: build $(VENV)/.group-test
	$(BIN)/pytest

# Against real Hadoop, HDFS and S3 servers. Needs Java, Maven and SeaweedFS.
test-interop: build $(VENV)/.group-test
	$(BIN)/pytest tests/interop

# On a real Ray cluster, in namespaces: only loopback, and a private disk for each node. Linux.
ISOLATED := unshare --map-root-user --net --mount sh -c 'ip link set lo up && exec "$$@"' isolated
test-cluster: build $(VENV)/.group-cluster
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

.PHONY: test-sanitized fuzz
# $(call instrument,NAME,VARIABLES) builds a whole second fastmr in build/NAME/tree.
define instrument
	$2 $(BIN)/python setup.py --quiet build --build-base build/$1 --build-lib build/$1/tree
	ln -sf $(abspath tests examples pyproject.toml) build/$1/tree
endef
ASAN := PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1

# The tests of compiled code, under ASan and UBSan. Linux and GCC. A report from any process
# fails it, also where a retry or an expected error hides the crash from the test.
SANITIZED_TESTS ?= tests/ext tests/fuzz tests/formats tests/jobs tests/blocks tests/test_batches.py \
    tests/test_job.py tests/test_writable.py tests/hadoop/mrjob/test_codecs.py \
    tests/hadoop/streaming/test_jobs.py tests/hadoop/streaming/test_vectors.py \
    -k "not (test_runs.py or skewed or test_parquet or test_storage)"
REPORTS := $(abspath build/sanitized/reports)
test-sanitized: build $(VENV)/.group-test
	$(call instrument,sanitized,FASTMR_SANITIZE=1)
	rm -rf $(REPORTS) && mkdir $(REPORTS)
	cd build/sanitized/tree && $(ASAN):handle_abort=1:log_path=$(REPORTS)/log \
	    UBSAN_OPTIONS=abort_on_error=1:log_path=$(REPORTS)/log \
	    LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	    $(abspath $(BIN))/python -m pytest --capture=sys -m "not memory" $(SANITIZED_TESTS); \
	    status=$$?; ! grep -rh -m 25 . $(REPORTS) && exit $$status

# Ten minutes for each parser, or as in FUZZ="csv lines --seconds 60". Linux and Clang.
CLANG ?= clang-22
ATHERIS = $$($(abspath $(BIN))/python -c 'import atheris; print(atheris.path())')
fuzz: build $(VENV)/.group-fuzz
	$(call instrument,fuzz,CC="$(CLANG)" CXX="$(CLANG) --driver-mode=g++" FASTMR_SANITIZE=fuzz)
	cd build/fuzz/tree && $(ASAN) LD_PRELOAD="$(ATHERIS)/asan_with_fuzzer.so" \
	    $(abspath $(BIN))/python -m tests.fuzz --folder ../corpus $(FUZZ)

lint: build $(VENV)/.group-test $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(find ext examples tests bench -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest fastmr._ext --mypy-config-file pyproject.toml \
		--ignore-missing-stub --ignore-disjoint-bases \
		--allowlist tests/stubtest-allowlist.txt --ignore-unused-allowlist

# Every figure of the performance page, or with GOALS="sort index" just those goals.
DATA ?= build/bench
bench: build $(VENV)/.group-bench
	$(BIN)/python -m bench --data $(DATA) --json $(DATA)/goals.json $(GOALS)
ifndef GOALS
	$(MAKE) bench-scaling bench-cluster bench-kernels --jobs=1
endif

bench-scaling: build
	$(BIN)/python -m bench.scaling --data $(DATA) --json $(DATA)/scaling.json $(SCALING)

bench-cluster: build $(VENV)/.group-bench
	$(ISOLATED) $(BIN)/python -m bench.cluster --data $(DATA) --json $(DATA)/cluster.json \
	    --scale 0.5 $(GOALS)

bench-kernels: build $(VENV)/.group-bench
	$(BIN)/pytest bench/kernels

bench-page:
	$(BIN)/python -m bench.page $(DATA)

clean:
	rm -rf build dist *.egg-info $(VENV) fastmr/_ext
	find ext -name '*.so' -delete

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade 'pip>=26.3'
	$(BIN)/pip install --quiet --group build
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(INSTALL) --editable .
	touch $@

$(VENV)/.group-%: $(VENV)/.installed
	$(INSTALL) --group $* --editable '.[$(EXTRAS)]'
	touch $@
