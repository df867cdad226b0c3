import re

from live import adxl382

from edgebear.config.models import shipped_models
from edgebear.inference.backends.onnxruntime_cpu import OnnxRuntimeBackend
from edgebear.inference.bundle import Bundle

CHECKS = sum(len(Bundle.open(name).manifest.graphs) for name in shipped_models())


def test_reports_versions_and_every_self_check(cli):
    finished = cli("doctor")
    assert finished.status == 0
    assert "onnxruntime 1." in finished.out
    assert (finished.out.count(" passed "), finished.out.count("needs an NVIDIA GPU")) == (CHECKS, 2)


def test_a_gpu_is_described_and_its_engines_are_checked(cli, stand_in_gpu):
    finished = cli("doctor")
    assert finished.status == 0
    assert "Orin (compute capability 8.7, 8 SMs), driver for CUDA 12.6" in finished.out
    assert len(re.findall(r"tensorrt .* passed .* Orin", finished.out)) == CHECKS


def test_a_back_end_that_is_wrong_fails_it(cli, monkeypatch):
    run = OnnxRuntimeBackend.run
    monkeypatch.setattr(OnnxRuntimeBackend, "run", lambda self, windows: run(self, windows * 0))
    finished = cli("doctor")
    assert (finished.status, finished.out.count("FAILED")) == (1, CHECKS)


def test_sensors_are_listed_with_their_rules(cli):
    adxl382()
    assert re.search(r'/dev/iio:device0 +adxl382, IIO accelerometer\n.*SYMLINK\+="accel0"', cli("doctor").out)
