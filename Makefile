# The first Python found that Bytewax has wheels for.
PYTHON ?= $(shell for python in python3 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 12)))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
UV := uv==0.13.15

.PHONY: install demo wheel test quick lint servers bench lock

install: .venv/installed

demo: install
	$(BIN)/wakeline demo

# The sdist too, both in dist/.
wheel: $(BIN)/uv
	$(BIN)/uv build --quiet --python $(BIN)/python

test: lint servers
	$(BIN)/pytest

# Without servers, models or whole-program runs.
quick: lint
	$(BIN)/pytest -m "not servers and not model and not slow"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

servers: install
	$(BIN)/python -m tests.servers

# Every one runs, even after another has missed a goal.
BENCHMARKS := "bench --write" bench.ingest bench.direct bench.documents "bench.ranking shop" \
	bench.structured bench.read_your_writes bench.faults bench.soak \
	bench.memory.locomo bench.memory.writ bench.memory.coding bench.memory.speed bench.secrets

bench: servers
	@failed=; for benchmark in $(BENCHMARKS); do \
		echo "python -m $$benchmark"; $(BIN)/python -m $$benchmark || failed="$$failed, $$benchmark"; \
	done; \
	test -z "$$failed" || { echo "Missed a goal, or failed: $${failed#, }" >&2; exit 1; }

# Pins again after a change to pyproject.toml. Pins that still fit are kept.
lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --output-file requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --extra dev --constraint requirements.txt --output-file requirements-dev.txt

# uv keeps one copy of each package in its cache, which matters as torch is several GB.
.venv/installed: $(BIN)/uv pyproject.toml requirements-dev.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements-dev.txt --editable .
	touch $@

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "wakeline needs Python 3.11 or 3.12. Install one, or set PYTHON." >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(UV)
