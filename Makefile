PYTHON ?= python3
PRESET ?= quick
ARCH ?= sm_90
SECONDS ?= 300
BIN := .venv/bin
COMPILER_SOURCES := CMakeLists.txt pyproject.toml \
  $(shell find compiler backends/runner backends/plain -type f)

.PHONY: all run bench figures gpu-bundle test test-slow fuzz check-install lint format clean

all: .venv/test-tools

.venv/installed: $(COMPILER_SOURCES) | $(BIN)/pip
	scripts/install-build-tools.sh
	@echo "Building the compiler; on two cores the first time takes about two minutes."
	CMAKE_BUILD_PARALLEL_LEVEL=$$(nproc) $(BIN)/pip install --quiet --editable .
	touch $@

# Asking pip for an extra would build the compiler again.
extra = $(shell $(BIN)/python -c 'import shlex, tomllib; \
  print(shlex.join(tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$(1)"]))')

.venv/test-tools: pyproject.toml | .venv/installed
	$(BIN)/pip install --quiet $(call extra,test)
	touch $@

.venv/linters: pyproject.toml | .venv/installed
	$(BIN)/pip install --quiet $(call extra,lint)
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

run: .venv/installed
	$(BIN)/t2 bench --preset smoke --out out
	$(BIN)/t2 plot --results out --out out comparison

bench: all
	$(BIN)/t2 bench --preset $(PRESET) --out results

figures: all
	$(BIN)/t2 plot --results results --out figures

gpu-bundle: all
	$(BIN)/t2 bundle --gpu $(ARCH) -o gpu-bundle

test: all
	$(BIN)/t2 setup
	$(BIN)/pytest --numprocesses auto --dist worksteal -m 'not slow'

test-slow: all
	$(BIN)/t2 setup
	$(BIN)/pytest --numprocesses auto --dist worksteal -m slow

fuzz: all
	$(BIN)/cmake -S . -B build/fuzz -DSKBUILD_SCRIPTS_DIR=bin \
	  -DCMAKE_CXX_FLAGS="-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
	$(BIN)/cmake --build build/fuzz --parallel $$(nproc)
	$(BIN)/python scripts/fuzz.py build/fuzz $(SECONDS)

check-install: all
	scripts/check-install.sh

lint format: all .venv/linters
	PATH="$(abspath $(BIN)):$$PATH" scripts/$@.sh

clean:
	rm -rf .venv build out gpu-bundle
