"""A first day on an emulated Jetson: the README's install line, and then each command as a user types it."""

import json
import re
import signal
import subprocess

import numpy as np
import pytest
import stand_ins
from emulated_jetson import Jetson
from helpers import vibration
from live import Writer, adxl382

from edgebear.system.extras import JETSON_INSTALL

LIGHT_MODEL = "mtl-cnn-lite"  # `export` and `bench` are given one model, so that more models cost no more time
SENSOR_RATE_HZ = 32_000


@pytest.mark.data
@pytest.mark.slow
def test_a_first_day(tmp_path, clone, data, program, python_3_10):
    """It is one test, so that one worker sets the Jetson up once."""
    jetson = Jetson(tmp_path / "jetson", program("qemu-aarch64-static"), program("micromamba"), python_3_10)
    line = re.search(r"^\| A Jetson \| `(.*?)`", (clone / "README.md").read_text(), re.MULTILINE)[1]
    assert line == JETSON_INSTALL.format("cuda12")
    jetson.install(line, clone, "cuda12")

    report = jetson.shell("edgebear doctor", tmp_path)
    assert re.search(r"tegra-aarch64.*\nPython +3\.10.*\nJetson +R36.*cupy-cuda12x.*numpy 1\.26", report, re.DOTALL)
    check_commands(jetson, tmp_path, data, "onnxruntime")
    check_commands(jetson, tmp_path, data, "tensorrt", PYTHONPATH=f"{stand_ins.DRIVER}:{stand_ins.PACKAGES}")
    label = json.loads((tmp_path / f"exported/{LIGHT_MODEL}.fp16.engine.json").read_text())
    assert label["suited_to"].startswith("Orin on NVIDIA Jetson AGX Orin Developer Kit (compute capability 8.7, 8 SMs)")
    check_a_sensor(jetson, tmp_path)


def check_commands(jetson, folder, data, backend, **environment):
    jetson.shell(f"edgebear export {LIGHT_MODEL} --precision fp16", folder, **environment)
    assert (folder / f"exported/{LIGHT_MODEL}.fp16.onnx").is_file()
    assert (folder / f"exported/{LIGHT_MODEL}.fp16.engine").is_file() == (backend == "tensorrt")

    rows = json.loads(jetson.shell(f"edgebear bench {LIGHT_MODEL} --json", folder, **environment))["rows"]
    assert backend in {row["runner"] for row in rows}
    assert all(row["timings"] and not row["skipped"] for row in rows)

    lines = jetson.shell(f"edgebear run --device '{data}/cwru/130.mat' --model mtl-cnn --json", folder, **environment)
    verdicts = [json.loads(line) for line in lines.splitlines()]
    answers = [each["models"]["mtl-cnn"] for each in verdicts[1:]]  # a window is longer than the first second
    assert [(each["fault"], each["speed"]) for each in answers] == [("outer_race", "1797")] * 9
    assert {each["backend"] for each in verdicts} == {backend}


def check_a_sensor(jetson, folder):
    def three_axes(samples_g, first):
        return np.repeat(2000 * samples_g, 3).round().astype(">i2").tobytes()

    _, node = adxl382()
    (jetson.root / "dev").mkdir()
    (jetson.root / "dev/accel0").symlink_to(node)
    sensor = Writer(node, vibration(2, SENSOR_RATE_HZ, damage=0), three_axes, SENSOR_RATE_HZ)
    command = ["timeout", "300", "edgebear", "run", "--device", "/dev/accel0", "--json"]
    with subprocess.Popen(command, cwd=folder, env=jetson.environment, stdout=subprocess.PIPE) as run:
        try:
            verdict = next(each for each in map(json.loads, run.stdout) if each["status"] == "learning")
        finally:
            run.send_signal(signal.SIGTERM)
            run.communicate()
            sensor.leave()
    assert (verdict["sensor"], verdict["levels"]["rms_g"]) == ("accel0", pytest.approx(0.1, rel=0.05))
