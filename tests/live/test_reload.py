"""SIGHUP, sent to a real process while a FIFO feeds it."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import rms_network
from live import RATE_HZ, SOUND, Running, Writer, eventually

import edgebear
from edgebear.inference.bundle import Bundle

SENSOR = f"[[sensor]]\ndevice = 'pump'\nrate = {RATE_HZ}\nlearn = '2s'\nmodels = ['current']\n"


def point_at(folder):
    Path("next").symlink_to(folder)
    Path("next").replace("current")


@pytest.fixture
def versions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = {}
    for name, gain, rate_hz in (("v1", 1, RATE_HZ), ("v2", 100, RATE_HZ), ("broken", 2, RATE_HZ), ("fast", 3, 48_000)):
        network = rms_network(f"{name}.onnx", gain)
        made[name] = edgebear.import_model(network, rate=rate_hz, out=name, name="rms", warning=["level>3"])
    point_at("v1")
    return made


def test_a_model_rolls_out_and_back_with_no_sample_or_baseline_lost(versions, capfd):
    # This one's files match their checksums, but it does not give the answers that it promises.
    files = {name: versions["broken"].read(name) for name in versions["broken"].manifest.sha256}
    Bundle.write(Path("wrong"), versions["broken"].manifest, files | {"fp32.onnx": versions["v2"].graph("fp32")})
    os.mkfifo("pump")
    Path("plant.toml").write_text(SENSOR)
    run, writer, log = Running("--config", "plant.toml", "--state", "state"), Writer("pump"), []

    def reload(said):
        log.clear()
        run.process.send_signal(signal.SIGHUP)
        eventually(lambda: log.append(capfd.readouterr().err) or said in "".join(log))

    def of(name):
        return lambda verdict: (verdict["models"].get("rms") or {}).get("version") == versions[name].version

    try:
        first = run.until("ok", of("v1"))
        for folder, said in (
            ("wrong", "fails its self-check"),
            ("fast", "48,000 Hz or more"),
            ("gone", "Unknown model"),
        ):
            point_at(folder)
            reload(said)
            assert "the old settings and models stay" in "".join(log)
        point_at("v2")
        Path("plant.toml").write_text("[[sensor")
        reload("not TOML")
        assert all(map(of("v1"), run.verdicts[run.verdicts.index(first) :]))

        Path("plant.toml").write_text(
            f"state_limit = '99MB'\n{SENSOR}[[sensor]]\ndevice = 'fan'\nrate = 1000\nmodels = []"
        )
        reload("state_limit takes effect only at a restart")
        assert f"Reloaded. Models: rms {versions['v2'].version}." in "".join(log)
        assert "rms finds level over 3" in run.until("warning", of("v2"))["reasons"]
        eventually(lambda: any(each["sensor"] == "fan" for each in run.verdicts))

        point_at("v1")
        Path("plant.toml").write_text(f"{SENSOR}iso_group = 2\nsupport = 'rigid'")
        reload("Reloaded")
        assert run.until("ok", of("v1"))["levels"]["iso_zone"] == "B"
    finally:
        writer.leave()
        assert run.stop() == 0

    pump = [each for each in run.verdicts[run.verdicts.index(first) :] if each["sensor"] == "pump"]
    assert {each["status"] for each in pump} == {"ok", "warning"}
    assert set(np.diff([each["offset_s"] for each in pump])) == {1}
    seconds = [SOUND.reshape(-1, RATE_HZ)[round(each["offset_s"] - 1) % 4] for each in pump]
    peaks_g = [np.abs(each - each.mean()).max() for each in seconds]
    assert [each["levels"]["peak_g"] for each in pump] == pytest.approx(peaks_g, rel=1e-3)
