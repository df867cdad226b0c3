# Each target makes the environment that it needs.
PYTHON ?= python3
INSTALL = -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint bench clean

demo: .venv/.base
	.venv/bin/edgebear export mtl-cnn-lite gmm-net-lite --precision fp16
	.venv/bin/edgebear run --device sim --pace 2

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

bench: .venv/.dev
	.venv/bin/edgebear bench

clean:
	rm -rf .venv build exported *.egg-info

# On a Jetson, TensorRT is among the system's packages.
.venv/bin/python:
	$(PYTHON) -m venv $(if $(wildcard /etc/nv_tegra_release),--system-site-packages) .venv

.venv/.base: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python $(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python $(INSTALL) --editable ".[dev]"
	touch $@ .venv/.base
