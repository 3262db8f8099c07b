# CMake does the building. Each target first installs what it needs: see tools/setup.

PREFIX ?= $(HOME)/.local/foothill
BUILD ?= build

PYTHON := FOOTHILL_TOOLKIT="$(abspath $(BUILD))" PYTHONPATH=python .venv/bin/python
# torch_npu pins its own torch, so it has its own environment.
TORCH_PYTHON := $(BUILD)/bin/foothill run .venv-torch/bin/python
CONFIGURE := cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

.PHONY: all configure demo install test test-torch test-llama test-cuda-simulated gpu-check bench bench-records bench-torch bench-all-reduce bench-llama bench-scaling lint operator-table clean

all: configure
	cmake --build $(BUILD)

configure:
	@tools/setup build
	$(CONFIGURE)

# A choice of kernels needs them all: see cmake/Demo.cmake.
DEMO := $(if $(FOOTHILL_ISA),demo,native_demo)
demo: configure
	cmake --build $(BUILD) --target $(DEMO)
	$(BUILD)/examples/$(DEMO)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)" >/dev/null
	@echo "To use it: source \"$(PREFIX)/set_env.sh\""

test:
	@tools/setup build test
	$(CONFIGURE)
	cmake --build $(BUILD) --target all c_tests
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	$(PYTHON) -m pytest -q -n auto --maxprocesses 8 --dist worksteal $(PYTEST_FLAGS)

test-torch: all
	@VENV=.venv-torch tools/setup torch
	$(TORCH_PYTHON) -m pytest -q -n auto --maxprocesses 4 --dist worksteal tests/torch $(PYTEST_FLAGS)

test-llama: all
	@tools/setup test llama
	tools/with-llama $(BUILD) -m pytest -q -rP tests/llama

test-cuda-simulated: all
	@tools/setup test
	cmake --build $(BUILD) --target simulated_cuda
	printf '[\n]\n' >$(BUILD)/simulated/trace.json
	$(PYTHON) -m pytest -q --device simulated --timeline $(BUILD)/simulated/trace.json \
	  tests/ops tests/cuda $(PYTEST_FLAGS)
	$(PYTHON) tests/cuda/check_routes.py $(BUILD)/bin/foothill $(BUILD)/simulated/trace.json
	cmake --build $(BUILD) --target check_kernels

# It installs nothing: GPU_PYTHON must already have PyTorch for CUDA, NumPy, ml_dtypes, pytest,
# pytest-xdist and expecttest.
GPU_PYTHON ?= python3
gpu-check:
	tools/gpu-check $(BUILD)-gpu $(GPU_PYTHON) $(CMAKE_FLAGS)

bench: all
	@tools/setup test bench
	$(PYTHON) -m bench $(BENCH_FLAGS)

bench-records: all
	@tools/setup test
	$(PYTHON) -m bench --records $(BENCH_FLAGS)

bench-torch: all
	@VENV=.venv-torch tools/setup torch
	THP_MEM_ALLOC_ENABLE=1 $(TORCH_PYTHON) -m bench.models $(BENCH_FLAGS)

bench-all-reduce: all
	@VENV=.venv-torch tools/setup torch
	$(TORCH_PYTHON) -m torch.distributed.run --nproc-per-node 2 -m bench.all_reduce

bench-scaling: all
	@tools/setup test bench
	$(PYTHON) -m bench.scaling

bench-llama: all
	@tools/setup test llama
	tools/with-llama $(BUILD) -m bench.llama_speed

lint: all
	@tools/setup test bench lint
	tools/lint $(BUILD)

operator-table: all
	$(BUILD)/bin/foothill ops --markdown >docs/operator-table.md

clean:
	rm -rf $(BUILD)
