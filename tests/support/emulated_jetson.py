"""An AGX Orin with JetPack 6 in its default power mode, as far as qemu's user mode can play one.

It has aarch64 Python 3.10, Ubuntu 22.04's pip and setuptools, a Tegra kernel's name, and 8 of its 12 cores on.
Emulated code is over ten times slower, so the host does what comes out the same on any processor: it fetches and
unpacks the wheels, and makes the bytecode.
"""

import os
import shlex
import shutil
import subprocess
import sys

import tomli
from live import write_tree
from packaging.requirements import Requirement

PIP, SETUPTOOLS = "22.0.2", "59.6.0"
KERNEL = "5.15.148-tegra"
CORES, CORES_ON = 12, 8
SITE_PACKAGES = "lib/python3.10/site-packages"
NEVER_IMPORTED = r"/(tests?|testing|idlelib|lib2to3|tkinter|sympy|mpmath|cupyx|onnx/backend|tools|transformers)/"
CPU_INFO = """\
processor\t: {number}
model name\t: ARMv8 Processor rev 1 (v8l)
Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd42
CPU revision\t: 1
"""
# `venv` runs this to give a new environment the system's own pip and setuptools.
ENSUREPIP = """\
import sys
sys.path.append({system!r})
from pip._internal.cli.main import main
sys.exit(main(["install", "--isolated", "--no-index", "--no-compile", "--ignore-installed", *{wheels!r}]))
"""


def pip_arguments(clone, python_version, extra, target):
    """Returns what has the host's pip install, into `target`, the wheels that a Jetson's would choose."""
    project = tomli.loads((clone / "pyproject.toml").read_text())["project"]
    jetson = {"platform_release": KERNEL, "platform_machine": "aarch64", "python_version": python_version}
    requirements = map(Requirement, project["dependencies"] + project["optional-dependencies"][extra])
    wanted = [each for each in requirements if not each.marker or each.marker.evaluate(jetson)]
    tags = ["manylinux2014_aarch64", *(f"manylinux_2_{glibc}_aarch64" for glibc in range(24, 35))]
    options = ["--python-version", python_version, "--only-binary", ":all:", "--target", target]
    return [*options, *(f"--platform={tag}" for tag in tags), *(f"{each.name}{each.specifier}" for each in wanted)]


class Jetson:
    """Its programs see a file under `root` in place of the host's file of that path."""

    def __init__(self, folder, qemu, micromamba, host_python):
        self._prefix, self._host_python = folder, host_python
        self.root = folder / "aarch64-conda-linux-gnu/sysroot"
        create = [micromamba, "create", "--quiet", "--yes", "--no-pyc", "--always-copy", "--prefix", folder]
        packages = ["python=3.10", "sysroot_linux-aarch64=2.34", "libstdcxx"]
        subprocess.run([*create, "--platform", "linux-aarch64", "--channel", "conda-forge", *packages], check=True)
        for library in ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"):  # wheels expect these of the system
            (self.root / "lib64" / library).symlink_to(folder / "lib" / library)
        self._take_ubuntus_pip()
        self._describe_the_board()
        self._wrap_python(qemu)
        self._compile(folder / "lib/python3.10")
        self.environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"} | {
            "PATH": f"{folder / 'jetson'}:{os.environ['PATH']}",
            "PYTHONPATH": "",
            "PIP_NO_COMPILE": "0",  # which pip reads as --no-compile
        }

    def shell(self, line, folder, **environment):
        """Returns what the line prints. It must succeed."""
        done = subprocess.run(line, shell=True, cwd=folder, env=self.environment | environment, capture_output=True)
        assert done.returncode == 0, f"{line}\n{done.stdout.decode()[-3000:]}\n{done.stderr.decode()[-3000:]}"
        return done.stdout.decode()

    def install(self, line, clone, extra):
        """Types an install line in a clone. Its last step finds most wheels in place, and checks them."""
        *preparation, last_step = line.split(" && ")
        packages = clone / ".venv" / SITE_PACKAGES
        for step in preparation:
            self.shell(step, clone)
            self._compile(packages / "pip")
        self._host_pip("install", "--no-compile", *pip_arguments(clone, "3.10", extra, packages))
        self.shell(last_step, clone)
        self._compile(packages)
        self.environment["PATH"] = f"{clone / '.venv/bin'}:{self.environment['PATH']}"

    def _host_pip(self, *arguments):
        subprocess.run([sys.executable, "-m", "pip", "--python", self._host_python, "-qq", *arguments], check=True)

    def _compile(self, folder):
        subprocess.run([self._host_python, "-m", "compileall", "-qq", "-x", NEVER_IMPORTED, folder], check=False)

    def _take_ubuntus_pip(self):
        system, folder = self._prefix / SITE_PACKAGES, self._prefix / "wheels"
        shutil.rmtree(system)
        self._host_pip("download", "--dest", folder, f"pip=={PIP}", f"setuptools=={SETUPTOOLS}")
        wheels = list(map(str, folder.iterdir()))
        self._host_pip("install", "--no-compile", "--target", system, *wheels, "wheel==0.37.1")
        (system.parent / "ensurepip/__main__.py").write_text(ENSUREPIP.format(system=str(system), wheels=wheels))

    def _describe_the_board(self):
        ranges = {"possible": f"0-{CORES - 1}", "present": f"0-{CORES - 1}", "online": f"0-{CORES_ON - 1}"}
        write_tree(self.root / "sys/devices/system/cpu", {**ranges, "kernel_max": 255})
        files = {
            "proc/cpuinfo": "\n".join(CPU_INFO.format(number=number) for number in range(CORES_ON)),
            "proc/device-tree/model": "NVIDIA Jetson AGX Orin Developer Kit\0",
            "etc/nv_tegra_release": "# R36 (release), REVISION: 4.3, BOARD: generic, EABI: aarch64",
        }
        write_tree(self.root, files)

    def _wrap_python(self, qemu):
        """Python takes this script for itself, so each Python that it starts is emulated too."""
        emulator = shlex.join([qemu, "-cpu", "cortex-a76", "-r", KERNEL, "-L", str(self.root)])
        python, script = shlex.quote(str(self._prefix / "bin/python3.10")), self._prefix / "jetson/python3"
        write_tree(script.parent, {script.name: f'#!/bin/sh\nexec {emulator} -0 "$0" {python} "$@"'})
        script.chmod(0o755)
