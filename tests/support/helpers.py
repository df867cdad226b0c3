"""Files and signals that several test modules make."""

import json
import os
import shutil
from functools import cache
from itertools import groupby

import numpy as np
import scipy.io
from scipy.io import wavfile

from edgebear.config.bearings import MountedBearing
from edgebear.config.machine import MachineOptions
from edgebear.config.models import SHIPPED
from edgebear.inference.bundle import Bundle
from edgebear.readers import wav
from edgebear.recording import Recording
from edgebear.runtime.replaying import Replay
from edgebear.sources.simulation import STEADY, Duty, Machine, Simulation

RATE_HZ = 25_600


def vibration(seconds, rate_hz, damage=0.1, seed=0):
    return Simulation(Machine(), rate_hz, seed).advance(round(seconds * rate_hz), damage)


def seconds_of(count, damage=0, duty=STEADY, roughness_db=0, machine=None, seed=0):
    simulation = Simulation(machine or Machine(), RATE_HZ, seed)
    return [simulation.advance(RATE_HZ, damage, duty, roughness_db) for _ in range(count)]


def judged(seconds, rate_hz=RATE_HZ, interval_s=None, bearing=None, **options):
    """The pipeline's results, and their verdicts."""
    if "iso_group" not in options:  # many tests scale their signals freely
        options.setdefault("own_limits_mm_s", ())
    results = list(
        Replay(seconds, rate_hz, interval_s).results(
            MachineOptions(bearings=(MountedBearing.of(bearing),) if bearing else (), **options)
        )
    )
    return results, [each.verdict for each in results]


def statuses(verdicts):
    """In order, without repeats."""
    return [status for status, _ in groupby(each.status for each in verdicts)]


def write_wav(path, samples, rate_hz):
    """Floats are stated to be in g, as edgebear's own files state it. Integers are counts."""
    if samples.dtype.kind != "f":
        wavfile.write(path, rate_hz, samples)
        return path
    names = tuple(str(number + 1) for number in range(samples.shape[1] if samples.ndim > 1 else 1))
    with wav.create(os.fsencode(path), Recording(samples.T, rate_hz, names)) as file:
        file.write(samples)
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


@cache
def machine_seconds(damage=0, gain_db=0, speed=1, rate_hz=8000):
    """Sixteen seconds of one state of the simulated machine, as rows."""
    samples = Simulation(Machine(), rate_hz, 0).advance(16 * rate_hz, damage, Duty(speed))
    return (samples * np.float32(10 ** (gain_db / 20))).reshape(16, rate_hz)


def signal_of(seconds, **state):
    return machine_seconds(**state).take(range(seconds), axis=0, mode="wrap").ravel()


def neighbour(seconds, gain_db, rate_hz=8000):
    """The tones of another machine, so much louder than the simulated one is when healthy."""
    time_s = np.arange(seconds * rate_hz) / rate_hz
    shaking = np.sin(2 * np.pi * 49.3 * time_s) + np.sin(2 * np.pi * 611 * time_s)
    shaking += np.random.default_rng(0).normal(0, 0.1, len(time_s))
    return (shaking * machine_seconds().std() * 10 ** (gain_db / 20)).astype(np.float32)


def rms_network(path, gain=1.0):
    """Writes a user's ONNX graph whose one output, `level`, is a multiple of its 256 samples' RMS."""
    import onnx
    import onnx.parser

    body = f"""
        axes = Constant<value = int64[1] {{1}}>()
        norm = ReduceL2(x, axes)
        gain = Constant<value = float {{{gain / 16}}}>()
        level = Mul(norm, gain)"""
    header = '<ir_version: 9, opset_import: ["": 18]> g (float[1, 256] x) => (float[1, 1] level)'
    onnx.save(onnx.parser.parse_model(f"{header} {{{body}}}"), path)
    return path
