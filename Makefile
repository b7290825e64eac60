PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BINDGEN := $(BIN)/tflite-bindgen
MODELS := build/models
INSTALLED := $(VENV)/installed

.PHONY: all test test-arm lint generate upgrade reference bench correctness clean help

all: $(INSTALLED) $(MODELS)/fetched ## Set up, verify the pinned headers, regenerate, and run a model
	$(BINDGEN) verify --allow-none
	$(BINDGEN) generate
	$(BIN)/python examples/run_model.py $(MODELS)/face_detection_short_range.tflite

test: $(INSTALLED) $(MODELS)/fetched ## Set up likewise and run the tests
	$(BINDGEN) verify $(if $(NEED_HEADERS),,--allow-none)
	$(BIN)/pytest -n auto $(ARGS)

test-arm: $(INSTALLED) build/arm ## Run the bindings on arm64 and armv7, under qemu
	$(BIN)/pytest -n auto tests/generator/test_arm.py $(ARGS)

lint: $(INSTALLED) ## Run ruff on all code, and mypy --strict on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

generate: $(INSTALLED) ## Regenerate the checked-in package, offline
	$(BINDGEN) generate

GIT ?= https://github.com/google-ai-edge/LiteRT
upgrade: $(INSTALLED) ## Record a release: NAME=litert-2.3.0 REF=v2.3.0 [GIT=URL], or NAME=... FROM=DIR
	$(if $(and $(NAME),$(or $(REF),$(FROM))),,$(error usage: make upgrade NAME=litert-2.3.0 REF=v2.3.0))
	@$(BINDGEN) upgrade "$$NAME" $(if $(FROM),--from "$$FROM",--git "$(GIT)" --ref "$$REF")

reference: $(INSTALLED) ## Build the browsable reference in build/reference
	$(BINDGEN) reference -o build/reference

bench: $(VENV)/peers $(MODELS)/fetched ## Measure speed and memory beside ctypesgen and ai-edge-litert
	$(BINDGEN) verify --allow-none
	$(BIN)/python benchmarks/speed.py

correctness: $(VENV)/peers build/ctypeslib2 ## Count right layouts and hard cases beside ctypesgen and ctypeslib2
	$(BINDGEN) verify --allow-none
	$(BIN)/python benchmarks/correctness.py

clean: ## Remove the environment and all that was fetched or built
	rm -rf $(VENV) build dist headers/*/include headers/*/lib

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 13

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

build/arm:
	scripts/fetch_arm_pythons.sh $@

$(MODELS)/fetched: scripts/fetch_models.py | $(INSTALLED)
	$(BIN)/python scripts/fetch_models.py $(MODELS)
	touch $@
