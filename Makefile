# Each target makes the environment that it needs.
PYTHON ?= python3
PACE ?= 2
INSTALL = -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint docs bench clean

# The demo runs on the CPU even where there is a GPU, whose packages would be a download of gigabytes.
demo: .venv/.base
	CUDA_VISIBLE_DEVICES= .venv/bin/edgebear export mtl-cnn-lite gmm-net-lite --precision fp16
	.venv/bin/edgebear run --device sim --pace $(PACE) --backend onnxruntime

# Many tests wait for sensors in real time, so more run at once than there may be cores.
test: .venv/.dev
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 3 --dist worksteal

# mypy cannot follow the package-dir mapping, so it checks an installed copy.
lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	rm -rf build
	.venv/bin/python $(INSTALL) --no-deps --target build/typed .
	cd build/typed && ../../.venv/bin/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache edgebear

docs: .venv/.dev
	.venv/bin/python tests/support/reference.py

bench: .venv/.dev
	.venv/bin/edgebear bench

clean:
	rm -rf .venv build exported *.egg-info

# On a Jetson, TensorRT is among the system's packages.
.venv/bin/python:
	$(PYTHON) -m venv $(if $(wildcard /etc/nv_tegra_release),--system-site-packages) .venv

# JetPack 6's pip cannot build this package: see setup.py.
.venv/.pip: | .venv/bin/python
	.venv/bin/python $(INSTALL) "pip>=23"
	touch $@

.venv/.base: pyproject.toml constraints.txt | .venv/.pip
	.venv/bin/python $(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/.pip
	.venv/bin/python $(INSTALL) --editable ".[dev]"
	touch $@ .venv/.base
