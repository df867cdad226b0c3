"""Files and signals that several test modules make."""

import json
import shutil

import numpy as np
import scipy.io
from scipy.io import wavfile

from edgebear.bundle import SHIPPED, Bundle
from edgebear.simulation import Machine, Simulation


def vibration(seconds, rate_hz, damage=0.1, seed=0):
    return Simulation(Machine(), rate_hz, seed).advance(round(seconds * rate_hz), damage)


def write_wav(path, samples, rate_hz):
    wavfile.write(path, rate_hz, samples)
    return path


def write_mat(path, **variables):
    scipy.io.savemat(path, {name: np.asarray(values, float)[:, None] for name, values in variables.items()})
    return path


def snapshot_text(horizontal, vertical=None, separator=",", newline="\n"):
    """As PRONOSTIA writes it, with microseconds rounded to five figures."""
    vertical = -horizontal if vertical is None else vertical
    micros = (965_664 + np.arange(len(horizontal)) * 39.0625) % 1e6
    rows = zip(micros, horizontal, vertical, strict=True)
    return "".join(
        separator.join(["9", "39", "39", f"{us:.5g}", f"{h:.3f}", f"{v:.3f}"]) + newline for us, h, v in rows
    )


def copy_bundle(name, folder):
    return shutil.copytree(SHIPPED / name, folder / "bundle")


def altered_bundle(name, folder, files):
    """A copy with other content, under checksums that match it."""
    bundle = Bundle.open(name)
    contents = {each: bundle.read(each) for each in bundle.manifest.sha256}
    return Bundle.write(folder / "altered", bundle.manifest, contents | files)


def edit_manifest(folder, change):
    fields = json.loads((folder / "manifest.json").read_text())
    change(fields)
    (folder / "manifest.json").write_text(json.dumps(fields))
