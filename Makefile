PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The tests start about a thousand Pythons, which should not each compile the source.
PYTEST = PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 4 --dist loadgroup

.PHONY: demo test lint bench bench-alerts monitoring picture test-oldest test-otlp test-rulers

demo: $(VENV)/.installed
	@$(BIN)/parsewatch demo

test: $(VENV)/.dev
	$(BIN)/python tests/support/tools.py
	$(PYTEST)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Each peer that patches or pins other libraries gets an environment of its own.
bench: $(VENV)/.dev .venv-autometrics/.installed .venv-openinference/.installed .venv-openllmetry/.installed
	$(BIN)/python -m compileall -q src
	$(BIN)/python tests/benchmarks/tracers.py .venv-openinference/bin/python .venv-openllmetry/bin/python
	$(BIN)/python tests/benchmarks/peers.py .venv-autometrics/bin/python $(ANSWERS)
	$(BIN)/python tests/benchmarks/scale.py
	$(BIN)/python tests/benchmarks/unmodified.py

bench-alerts: $(VENV)/.dev
	$(BIN)/python tests/support/tools.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/rule_cost.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/month.py

monitoring: $(VENV)/.installed
	$(BIN)/python -m parsewatch._monitoring.files

picture: $(VENV)/.dev
	PYTHONPATH=tests $(BIN)/python tests/support/picture.py

# The lowest versions that pyproject.toml allows. The SDKs need newer ones, so their tests are left out.
test-oldest: $(VENV)/.dev
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install -q -e . $$($(BIN)/python tests/support/oldest.py) \
		build celery gevent gunicorn httpx hypothesis joblib json-repair jsonschema numpy openai requests \
		opentelemetry-exporter-prometheus pytest pytest-xdist stamina tenacity uvicorn mypy
	$(BIN)/python tests/support/tools.py
	PYTHONDONTWRITEBYTECODE= .venv-oldest/bin/pytest -n 4 --dist loadgroup --ignore tests/sdks --ignore tests/unmodified/test_libraries.py

# Needs victoria-metrics 1.112 or newer on PATH.
test-otlp: $(VENV)/.dev
	$(BIN)/pytest tests/runtimes/real_otlp_receiver.py

# Needs victoria-metrics and vmalert on PATH, and takes the Prometheus that is there.
test-rulers: $(VENV)/.dev
	$(BIN)/pytest -n 2 tests/alerts/real_rulers.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	@touch $@

# OpenTelemetry's packages pin each other, and pip can search their versions for many minutes.
$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install -q uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -e '.[dev]'
	@touch $@

PEER_autometrics = autometrics==1.0.0 'setuptools<80'
PEER_openinference = openinference-instrumentation-openai openai httpx opentelemetry-sdk
PEER_openllmetry = opentelemetry-instrumentation-openai openai httpx opentelemetry-sdk

.venv-%/.installed: | $(VENV)/.dev
	$(PYTHON) -m venv .venv-$*
	$(BIN)/uv pip install -q --python .venv-$*/bin/python $(PEER_$*)
	@touch $@
