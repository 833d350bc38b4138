# Every target sets up what it needs under .envs/.
#
#   make test              with the python3 on PATH (or PYTHON=/path/to/python)
#   make test PY=3.14      with that CPython from conda-forge, fetched by micromamba; 3.14t is free-threaded
#   make test-all          with each supported CPython in turn
#   make soak              every test in every tier, and then the long random runs and fuzzing; SEED=N repeats a run
#   make sanitize          the tests under AddressSanitizer and UBSan, with GCC on Linux
#   make leaks             the count of all references, on Debian's python3-dbg or DEBUG_PYTHON=/path/to/python
#   make wheel             a manylinux wheel for this machine's glibc, in dist/

PYTHON ?= python3
PY ?= local
PYTHONS ?= 3.11 3.12 3.13 3.14 3.15 3.14t
TIER_SHARE ?= 0.1
DEBUG_PYTHON ?= python3-dbg
SEED ?= $(shell date +%s)
ENV := .envs/$(PY)
BIN := $(ENV)/bin
PIP := $(BIN)/python -m pip install --quiet
SOURCES := _fastsite.pyx setup.py $(shell find include src/core -type f)

.PHONY: build test test-all soak sanitize leaks wheel lint demo bench reference clean
.PRECIOUS: $(ENV)/has-%

build: $(ENV)/built

test: build $(ENV)/has-test
	$(BIN)/python -m pytest --tier-share=$(TIER_SHARE) $(ARGS)

test-all:
	@failed=; for py in $(PYTHONS); do $(MAKE) test PY=$$py || failed="$$failed $$py"; done; \
	echo "Tested on $(PYTHONS). Failed on:$${failed:- none}"; test -z "$$failed"

# The long tests choose their own tiers. atheris has no free-threaded build.
soak: build $(ENV)/has-test $(if $(filter %t,$(PY)),,$(ENV)/has-fuzz)
	seed=$(SEED); \
	$(BIN)/python -m pytest --tier-seed=$$seed --tier-share=1 -m 'not slow and not packaging' $(ARGS); status=$$?; \
	$(BIN)/python -m pytest --tier-seed=$$seed -m slow $(ARGS) && exit $$status

# CPython is not built with the sanitizers, so their library is loaded first, and C++'s for it to find LLVM's exceptions.
# LeakSanitizer would report what CPython keeps at exit. greenlet copies the C stack, so that must have no red zones.
sanitize: SANITIZED := build/sanitized-$(PY)
sanitize: build $(ENV)/has-test
	CFLAGS='-O0 -g1 -UNDEBUG -fno-strict-overflow -fsanitize=address,undefined --param=asan-stack=0' \
		$(BIN)/python setup.py --quiet build --build-base $(SANITIZED) --build-lib $(SANITIZED)/lib
	PYTHONPATH=$(CURDIR)/$(SANITIZED)/lib PYTHONMALLOC=malloc \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=5:$$ASAN_OPTIONS \
		UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:$$UBSAN_OPTIONS \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(BIN)/python -m pytest --capture=sys --tier-share=$(TIER_SHARE) -m 'not slow and not packaging' $(ARGS)

# The ordinary build comes first because it leaves the C file, which Cython would take minutes to write on a debug build.
leaks: build
	$(MAKE) build .envs/debug/has-leaks PY=debug
	.envs/debug/bin/python -m pytest tests/safety -m 'slow or not slow' $(ARGS)

wheel: $(ENV)/has-wheel
	rm -rf build/wheel
	$(BIN)/python -m build --outdir build/wheel
	PATH="$(CURDIR)/$(BIN):$$PATH" auditwheel repair --strip --wheel-dir dist build/wheel/*.whl

lint: build $(ENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxi %.pxd,$(SOURCES)) $(shell find tests bench -name '*.pyx')
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml --ignore-disjoint-bases fastsite._fastsite
	$(BIN)/lint-imports --no-logo

demo: build
	$(BIN)/python examples/demo.py

bench: build $(ENV)/has-test $(ENV)/has-bench
	$(BIN)/python -m bench --record $(ARGS)

reference: build
	$(BIN)/python docs/reference.py

clean:
	rm -rf .envs build dist src/*.egg-info src/fastsite/include src/fastsite/*.so

$(ENV)/created:
ifeq ($(PY),local)
	$(PYTHON) -m venv $(ENV)
else ifeq ($(PY),debug)
	$(DEBUG_PYTHON) -m venv $(ENV)
else
	micromamba create --yes --quiet --prefix $(CURDIR)/$(ENV) --channel conda-forge pip \
		python=$(PY:t=) $(if $(filter %t,$(PY)),python-freethreading)
endif
	$(PIP) 'pip>=25.1'
	touch $@

$(ENV)/has-%: pyproject.toml $(ENV)/created
	$(PIP) --group $*
	touch $@

$(ENV)/built: $(SOURCES) $(ENV)/has-build
	$(PIP) --no-build-isolation --editable '.[jit]'
	touch $@
