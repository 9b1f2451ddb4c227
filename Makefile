# Everything is installed into .venv, inside the checkout.
PYTHON ?= python3
PROFILE ?= release
VENV := $(CURDIR)/.venv
BIN := .venv/bin
export VIRTUAL_ENV := $(VENV)
export PATH := $(VENV)/bin:$(PATH)

.PHONY: install demo test lint bench wheel lock

install: .venv/ready
	rm -rf build/wheel
	$(BIN)/maturin build --profile $(PROFILE) --compatibility linux --out build/wheel
	$(BIN)/pip install --quiet --force-reinstall --no-deps build/wheel/*.whl

.venv/ready: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	touch $@

# A hunt exits with 1 when it finds bugs, as this one should.
demo: install
	rm -rf build/demo
	$(BIN)/casesmith py hunt black libcst --seed 1 --count 300 --out build/demo/findings; test $$? -eq 1
	$(BIN)/casesmith c gen examples/text.c --out build/demo/tests
	cc build/demo/tests/test_text.c -o build/demo/test_text
	build/demo/test_text

# The dev profile checks for overflow, and builds sooner.
test: .venv/ready
	$(MAKE) install PROFILE=dev
	cargo test --locked --workspace --no-fail-fast
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/ready
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

bench: install
	for benchmark in $(filter-out %/c_diff.py %/library_slips.py,$(wildcard benchmarks/[a-z]*.py)); do echo "== $$benchmark"; $(BIN)/python "$$benchmark" || exit; done

wheel: .venv/ready
	$(BIN)/maturin build --release --out dist

# Needs uv. Add --upgrade to move to new releases.
lock:
	uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.10 \
		--no-header --no-annotate --quiet --output-file requirements.txt
