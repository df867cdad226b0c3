"""Each kind of sensor through `edgebear run`, in real time."""

import importlib.util
import os
import pty
from pathlib import Path

import numpy as np
import pytest
import requests
from helpers import vibration
from live import DAMAGED, DIAGNOSING, RATE_HZ, SOUND, adxl382, free_port, read_tree


def three_axes(samples_g, first):
    return (2000 * np.column_stack([samples_g, samples_g / 2, samples_g + 1])).round().astype(">i2").tobytes()


def test_an_iio_sensor_is_unplugged_returns_and_is_restored(running, writer, tmp_path):
    folder, link = adxl382()
    before, samples_g = read_tree(folder), vibration(2, 32_000, damage=0)
    run, sensor = running("--device", link, "--learn", "1s"), writer(link, samples_g, three_axes, 32_000)
    verdict = run.until("ok", lambda verdict: verdict["channel"] == "z")
    assert (verdict["sensor"], verdict["levels"]["rms_g"]) == ("accel0", pytest.approx(0.1, rel=0.05))

    target = link.readlink()
    link.unlink()
    sensor.leave()
    run.until("sensor_fault", lambda verdict: "There is no" in verdict["reasons"][0])
    link.symlink_to(target)
    writer(link, samples_g, three_axes, 32_000)
    assert (
        run.until("sensor_fault", lambda each: "were lost" in each["reasons"][0])["offset_s"] > verdict["offset_s"] + 3
    )
    run.until("ok")
    assert run.stop() == 0
    assert read_tree(folder) == before
    assert (tmp_path / "home-state/edgebear/accel0/state.sqlite").is_file()


def test_a_fifos_writer_stalls_and_leaves_and_the_alarm_outlasts_both(running, writer, fifo):
    run, sensor = running("--device", fifo, *DIAGNOSING), writer(fifo, DAMAGED)
    run.until("warning")
    sensor.is_stalled = True
    assert run.until("sensor_fault")["reasons"][:2] == ["no samples come", "the earlier warning stands"]
    sensor.is_stalled = False
    run.until("warning")
    sensor.leave()
    run.until("sensor_fault", lambda verdict: verdict["reasons"][0] == "the sensor has gone")
    writer(fifo, DAMAGED)
    run.until("warning")


def test_a_serial_port_is_joined_within_a_sample(running, writer):
    controller, port = pty.openpty()
    run = running("--device", os.ttyname(port), "--format", "s16le", "--sensitivity", 2000, *DIAGNOSING)
    run.until("sensor_fault")  # so the port is open

    def encode(samples_g, first):
        return (2000 * samples_g).astype("<i2").tobytes()[first == 0 :]

    writer(controller, DAMAGED, encode)
    verdict = run.until("warning")
    assert verdict["levels"]["rms_g"] == pytest.approx(DAMAGED.std(), rel=0.1)
    assert run.stop() == 0
    os.close(controller), os.close(port)


def test_an_audio_input_through_alsa_itself(running, need, tmp_path):
    need(importlib.util.find_spec("alsaaudio"), "the alsa extra")
    (tmp_path / "in.raw").write_bytes((np.tile(DAMAGED, 5) * 100_000 * 256).astype("<i4").tobytes())
    plugin = f'pcm.iepe {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{tmp_path}/in.raw" }}'
    (tmp_path / "alsa.conf").write_text(plugin)
    options = ("--device", "alsa:iepe", "--sensitivity", 100_000, *DIAGNOSING)
    verdict = running(*options, ALSA_CONFIG_PATH=str(tmp_path / "alsa.conf")).until()
    assert (verdict["sensor"], verdict["fault"]["location"]) == ("iepe", "outer_race")
    assert verdict["levels"]["rms_g"] == pytest.approx(DAMAGED[:RATE_HZ].std(), rel=0.001)


def test_a_plants_sensors_are_served_together_though_one_is_absent(running, writer, fifo, tmp_path):
    (tmp_path / "plant.toml").write_text(
        f"""
        [[sensor]]
        device = "pump"
        rate = {RATE_HZ}
        rpm = 1797
        bearing = 6205
        [[sensor]]
        name = "fan"
        device = "later"
        rate = {RATE_HZ}
        interleaved = 2
        channels = [2]
        models = ["mtl-cnn"]
        """
    )
    run = running("--config", tmp_path / "plant.toml")
    writer(fifo, DAMAGED)
    assert list(run.until("warning")["models"]) == ["mtl-cnn-lite", "gmm-net-lite"]
    assert run.until("sensor_fault")["channel"] == "all"
    os.mkfifo(tmp_path / "later")
    writer(tmp_path / "later", SOUND, lambda samples, _: samples.repeat(2).tobytes())
    verdict = run.until("learning")
    assert (verdict["sensor"], verdict["channel"], list(verdict["models"])) == ("fan", "2", ["mtl-cnn"])
    assert Path(tmp_path / "home-state/edgebear/plant").is_dir()


def test_a_backlog_in_a_fifo_does_not_hide_a_later_stall(running, fifo):
    port = free_port()
    run = running("--device", fifo, "--rate", RATE_HZ, "--learn", "1s", "--http", port)
    with fifo.open("wb", buffering=0) as pipe:
        pipe.write(np.tile(SOUND, 3).tobytes())
        run.until("ok")
        assert run.until("sensor_fault")["reasons"] == ["no samples come"]
        assert requests.get(f"http://127.0.0.1:{port}/healthz").status_code == 503


def test_a_plants_fifo_is_opened_again_after_a_writer_that_sent_one_block(running, writer, fifo, tmp_path):
    (tmp_path / "plant.toml").write_text(f"[[sensor]]\ndevice = 'pump'\nrate = {RATE_HZ}")
    run = running("--config", tmp_path / "plant.toml")
    fifo.write_bytes(SOUND.tobytes())
    run.until("learning")
    assert run.until("sensor_fault")["reasons"] == ["the sensor has gone"]
    writer(fifo)
    run.until("learning")
