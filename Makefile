PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BINDGEN := $(BIN)/tflite-bindgen
MODELS := build/models
LIBRARIES := build/libraries
LAVAPIPE := build/lavapipe
WINDOWS := build/windows
FETCHED := $(MODELS)/fetched $(LIBRARIES)/fetched
INSTALLED := $(VENV)/installed
PRESETS := $(patsubst headers/%/current.txt,%,$(wildcard headers/*/current.txt))
for_each_preset = for preset in $(PRESETS); do $(BINDGEN) $(1) --preset $$preset || exit; done
# The tests read here why a release's headers are missing.
UNREACHED := build/unreached.txt
# Each worker takes a run of neighbouring tests, so that a file's fixtures are mostly built once.
WORKERS := -n auto --dist worksteal
# What the tests' own processes import.
IMPORTED := generator generated runtime examples tests/helpers
# The oldest and the newest that are supported.
PYTHONS := 3.10 3.15
# What depends on the version of Python. The rest is about C and the libraries.
OF_THE_RUNTIME := tests/tflite_ffi tests/tflite_bindgen/emit/test_cases.py \
	tests/tensorflowlite/test_inference.py tests/tflite_shared tests/tflite_numpy tests/litert_numpy
# The second runs the raw examples.
ON_WINDOWS := tests/windows tests/tensorflowlite/test_inference.py

.PHONY: all verify test test-matrix test-arm test-pi test-windows test-gpu test-pythons bytecode lint generate upgrade reference light bench correctness system-headers clean help

all: verify generate $(MODELS)/fetched ## Set up, verify the pinned headers, regenerate, and run a model through both APIs
	$(BIN)/python examples/run_model.py $(MODELS)/face_detection_short_range.tflite
	$(BIN)/python examples/run_compiled_model.py $(MODELS)/face_detection_short_range.tflite

verify: bytecode ## Fetch the pinned headers, and hold each release's record against them
	@mkdir -p build
	printf '%s\n' $(PRESETS) | xargs -n 1 -P 0 $(BINDGEN) verify --allow-none --preset 2>$(UNREACHED); \
		status=$$?; cat $(UNREACHED) >&2; exit $$status

test: verify $(FETCHED) ## Set up, verify the pinned headers, and run the tests
	$(BIN)/pytest $(WORKERS) -m "not matrix" $(ARGS)

test-matrix: verify $(FETCHED) ## Rerun the tests on every library, and on Arm and a GPU if those are set up
	$(BIN)/pytest $(WORKERS) -m matrix $(ARGS)

test-arm: $(INSTALLED) build/arm ## Run the bindings on arm64 and armv7, under qemu
	$(BIN)/pytest -n auto tests/tflite_bindgen/emit/test_arm.py $(ARGS)

test-pi: $(INSTALLED) $(MODELS)/fetched build/pi ## Run the real libraries on an emulated Raspberry Pi 3, 4 and 5
	$(BIN)/pytest $(WORKERS) tests/pi $(ARGS)

test-windows: $(MODELS)/fetched $(WINDOWS)/fetched $(WINDOWS)/plugin.dll ## Run both APIs on Windows' libraries, under Wine
	scripts/windows_python.sh $(WINDOWS) -m pytest -p no:cacheprovider -m "not matrix" $(ON_WINDOWS) $(ARGS)

test-gpu: $(INSTALLED) $(FETCHED) $(LAVAPIPE) ## Run the GPU's tests on a software Vulkan driver
	$(BIN)/pytest -k gpu tests/litert_numpy $(ARGS)

test-pythons: verify $(FETCHED) $(PYTHONS:%=build/python%/installed) ## Test the runtime on the oldest and newest Python
	set -e; for version in $(PYTHONS); do \
		build/python$$version/bin/python -m compileall -q $(IMPORTED); \
		build/python$$version/bin/pytest $(WORKERS) -m "not matrix" $(OF_THE_RUNTIME) $(ARGS); \
	done

# Python may be told to write no bytecode of its own.
bytecode: $(INSTALLED) ## Compile the sources, so that each process starts sooner
	$(BIN)/python -m compileall -q $(IMPORTED)

lint: $(INSTALLED) ## Run ruff on all code, and mypy --strict on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

generate: $(INSTALLED) ## Regenerate the checked-in packages, offline
	$(call for_each_preset,generate)

GIT ?= https://github.com/google-ai-edge/LiteRT
upgrade: $(INSTALLED) ## Record a release for every preset: NAME=litert-2.3.0 REF=v2.3.0 [PRESET=NAME] [GIT=URL], or NAME=... FROM=DIR
	$(if $(and $(NAME),$(or $(REF),$(FROM))),,$(error usage: make upgrade NAME=litert-2.3.0 REF=v2.3.0))
	@$(BINDGEN) upgrade "$$NAME" $(if $(PRESET),--preset "$$PRESET") \
		$(if $(FROM),--from "$$FROM",--git "$(GIT)" --ref "$$REF")

reference: $(INSTALLED) ## Build the browsable reference in build/reference
	@$(MAKE) -s $(LIBRARIES)/fetched || echo "the reference leaves out the older libraries" >&2
	$(BINDGEN) reference --all --fetch -o build/reference \
		$$(test -d $(LIBRARIES) && echo --library $(LIBRARIES))

light: $(INSTALLED) ## Build the bindings without the generator, as a wheel and an sdist in dist
	$(BIN)/python -m build light --outdir dist

bench: verify $(VENV)/peers $(MODELS)/fetched ## Measure speed and memory beside ctypesgen and ai-edge-litert
	$(BIN)/python benchmarks/speed.py

correctness: verify $(VENV)/peers build/ctypeslib2 ## Count right layouts and hard cases beside ctypesgen and ctypeslib2
	$(BIN)/python benchmarks/correctness.py

system-headers: $(INSTALLED) ## Bind the headers of /usr/include, and hold each against gcc: [ARGS="'sys/*'"]
	$(BIN)/python benchmarks/system_headers.py $(ARGS)

clean: ## Remove the environment and all that was fetched or built
	rm -rf $(VENV) build dist headers/*/*/include headers/*/*/lib

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -qq -e ".[runtime,dev]"
	touch $@

$(VENV)/peers: $(INSTALLED)
	$(BIN)/python -m pip install -qq -e ".[bench]"
	touch $@

# In a folder of its own, since its clang would overwrite libclang's module of that name.
build/ctypeslib2: | $(INSTALLED)
	$(BIN)/python -m pip install -qq --target $@ ctypeslib2==2.4.0 clang==18.1.8

build/python%/installed: pyproject.toml
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --channel conda-forge python=$* pip
	$(@D)/bin/python -m pip install -qq --root-user-action=ignore -e ".[runtime,dev]"
	touch $@

build/pyright:
	npm install --silent --no-audit --no-fund --prefix $@ pyright@1.1.414

$(LAVAPIPE):
	micromamba create --quiet --yes --prefix "$(CURDIR)/$@" --channel conda-forge mesa-lavapipe

$(LIBRARIES)/fetched: scripts/fetch_libraries.py | $(INSTALLED)
	$(BIN)/python scripts/fetch_libraries.py $(LIBRARIES)
	touch $@

build/arm:
	scripts/fetch_arm_pythons.sh $@

build/pi: scripts/fetch_pi.sh pyproject.toml | $(INSTALLED)
	scripts/fetch_pi.sh $@ $(BIN)/python

$(WINDOWS)/fetched: scripts/fetch_windows_python.sh pyproject.toml | $(INSTALLED)
	scripts/fetch_windows_python.sh $(WINDOWS) $(BIN)/python
	touch $@

$(WINDOWS)/plugin.dll: tests/windows/plugin.c | $(WINDOWS)/fetched
	x86_64-w64-mingw32-gcc -shared $< -o $@

$(MODELS)/fetched: scripts/fetch_models.py | $(INSTALLED)
	$(BIN)/python scripts/fetch_models.py $(MODELS)
	touch $@
