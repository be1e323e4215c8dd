# dpctl has no wheel for the newest Python, so the one in .python-version is taken where it is installed.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
# Everything goes into an environment of its own: the `runtime` extra replaces the SYCL runtime wherever it is installed.
ENV := .syclcheck-env
ifneq ($(words $(CURDIR)),1)
# Intel's CPU driver does not work from a path with a space.
ENV := $(HOME)/.cache/syclcheck-env-$(firstword $(shell pwd | cksum))
endif
BIN := $(ENV)/bin

.PHONY: probe unit test lint lab windows-lab benchmark benchmark-windows docs record record-windows releases kernel

probe: $(ENV)/has-runtime
	@$(BIN)/syclcheck probe $(ARGS)

unit: $(ENV)/has-dev
	$(BIN)/pytest tests/unit $(ARGS)

test: $(ENV)/has-dev
	$(BIN)/pytest $(ARGS)

lint: $(ENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/mypy --strict --platform win32 --follow-imports silent src/syclcheck/system/windows src/syclcheck/worker

lab: $(ENV)/has-dev
	$(BIN)/python -m tests.lab.rig.build
	$(BIN)/pytest tests/lab $(ARGS)

windows-lab: $(ENV)/has-dev
	$(BIN)/python -m tests.windows.rig.build
	$(BIN)/pytest tests/windows $(ARGS)

benchmark: $(ENV)/has-dev
	$(BIN)/python -m tests.lab.rig.build
	$(BIN)/python -m benchmarks.speed

benchmark-windows: $(ENV)/has-dev
	$(BIN)/python -m tests.windows.rig.build
	$(BIN)/python -m benchmarks.windows

docs: $(ENV)/has-dev
	$(BIN)/python -m tests.generated_docs

record: $(ENV)/has-dev
	$(BIN)/python -m tests.lab.rig.build
	$(BIN)/python -m tests.lab.rig.record $(ARGS)

record-windows: $(ENV)/has-dev
	$(BIN)/python -m tests.windows.rig.build
	$(BIN)/python -m tests.windows.rig.record $(ARGS)

releases: $(ENV)/has-dev
	$(BIN)/python -m tests.lab.rig.build
	$(BIN)/python -m tests.lab.rig.releases

# Old drivers take only SPIR-V 1.0. ocloc writes 1.4 for no other reason than that it lists local memory as an input.
kernel:
	cd src/syclcheck/kernels && ocloc -q -spv_only -device tgllp -file probe.cl -output probe -output_no_suffix && \
	  text=$$(spirv-dis probe.spv | sed '/OpEntryPoint/s/ %probe_staged//') && \
	  echo "$$text" | spirv-as --target-env spv1.0 -o probe.spv - && spirv-val --target-env spv1.0 probe.spv

$(ENV)/has-runtime: pyproject.toml
	$(PYTHON) -m venv $(ENV)
	$(BIN)/python -m pip install --quiet --editable '.[runtime]'
	@touch $@

$(ENV)/has-dev: $(ENV)/has-runtime
	$(BIN)/python -m pip install --quiet --editable '.[runtime,dev]'
	@touch $@
