"""Against sysfs trees and FIFOs that mirror real drivers."""

import os
import struct
from contextlib import closing, contextmanager

import numpy as np
import pytest
from live import adxl382, iio_tree, read_tree, write_tree

from edgebear import EdgebearError
from edgebear.config.signal import SignalOptions
from edgebear.sources import open_source
from edgebear.sources.iio_scan import Element, Scan


@contextmanager
def reading(link, **options):
    """Gives a function that writes to the node, and returns the blocks that come of it."""
    with closing(open_source(str(link), SignalOptions(**options)).blocks()) as blocks:
        assert not next(blocks).signal.duration_s
        with link.open("wb", buffering=0) as node:

            def send(content, count=1):
                node.write(content)
                return [next(blocks) for _ in range(count)]

            yield send


def test_an_adxl382_is_set_up_read_in_g_and_restored():
    folder, link = adxl382()
    write_tree(folder, {"buffer0/in_temp_en": 1})  # by another program
    before = read_tree(folder)
    with reading(link) as send:
        changed = {name: value for name, value in read_tree(folder).items() if value != before[name]}
        assert not send(bytes.fromhex("f7e700"))[0].signal.duration_s
        (block,) = send(bytes.fromhex("a8fbc52480"))  # the kernel's own example, in two short reads
    assert changed == {
        "in_accel_sampling_frequency": "32000",
        **{f"buffer0/in_accel_{axis}_en": "1" for axis in "xyz"},
        "buffer0/length": "128000",
        "buffer0/watermark": "1600",
        "buffer0/enable": "1",
    }
    assert (block.signal.channels, block.signal.rate_hz, block.signal.in_g) == (("x", "y", "z"), 32_000, True)
    np.testing.assert_allclose(block.signal.samples[:, 0], np.array([-2073, 168, -1083]) / 2000, rtol=1e-6)
    assert read_tree(folder) == before


def test_the_buffer_is_enabled_last_and_disabled_first(monkeypatch):
    _, link = adxl382()
    written, write_text = [], type(link).write_text
    monkeypatch.setattr(
        type(link), "write_text", lambda path, text: (written.append(path.name), write_text(path, text))
    )
    with reading(link, rate_hz=64_000, channels=("Y",)):
        assert written == ["in_accel_sampling_frequency", "in_accel_y_en", "length", "watermark", "enable"]
    assert written[5:] == written[4::-1]


def test_an_adxl355_on_an_older_kernel_gets_its_trigger_and_its_time_stamps_show_a_gap():
    channels = dict.fromkeys(("accel_x", "accel_y", "accel_z"), "be:s20/32>>4") | {"timestamp": "le:s64/64>>0"}
    attributes = {"trigger/current_trigger": "", "current_timestamp_clock": "realtime", "in_accel_scale": 0.000038245}
    rates = {
        "in_accel_sampling_frequency": "250.000000",
        "in_accel_sampling_frequency_available": "4000.000000 250.000000",
    }
    folder, link = iio_tree("adxl355", channels, "buffer", "scan_elements", **attributes, **rates)
    write_tree(folder.parent, {"trigger0/name": "other-dev10", "trigger1/name": "adxl355-dev0"})
    before = read_tree(folder)
    scans = [
        struct.pack(">3i4x", -16 * n + 15, 9, 256_416 << 4) + struct.pack("<q", 250_000 * n) for n in (0, 1, 2, 10, 11)
    ]
    with reading(link) as send:
        tree = read_tree(folder)
        first, second = send(b"".join(scans), count=2)
    assert (tree["trigger/current_trigger"], tree["current_timestamp_clock"]) == ("adxl355-dev0", "monotonic")
    assert (first.lost_samples, second.lost_samples, second.signal.rate_hz) == (0, 7, 4000)
    np.testing.assert_allclose(second.signal.samples, [[-3.9e-5, -4.29e-5], [0, 0], [1, 1]], rtol=1e-3)
    assert read_tree(folder) == before


@pytest.mark.parametrize(("sensitivity", "value"), [(40, 2.5), (None, 100)])
def test_an_adcs_millivolts_are_g_only_with_a_sensitivity(sensitivity, value):
    attributes = {"in_voltage_scale": 9, "in_voltage0_scale": 0.0005, "in_voltage_offset": -1000}
    rates = {"sampling_frequency": 256_000, "sampling_frequency_available": "[1000 1000 256000]"}
    _, link = iio_tree("ad7768-1", {"voltage0": "le:s24/32>>8"}, **attributes, **rates)
    with reading(link, sensitivity=sensitivity) as send:
        signal = send(struct.pack("<i", 201_000 << 8 | 0xAB))[0].signal
    assert (signal.channels, signal.rate_hz, signal.in_g) == (("voltage0",), 26_000, bool(sensitivity))
    assert signal.samples[0, 0] == pytest.approx(value)


@pytest.mark.parametrize("seed", range(50))
def test_any_layout_is_decoded_whatever_junk_lies_around_its_bits(seed):
    random, elements, expected, content = np.random.default_rng(seed), [], [], b""
    for index in range(random.integers(1, 6)):
        storage, repeat = int(random.choice([8, 16, 32, 64])), int(random.choice([1, 1, 2, 4]))
        bits = int(random.integers(1, min(storage, 63) + 1))
        shift, order, sign = (
            int(random.integers(storage - bits + 1)),
            random.choice(["be", "le"]),
            random.choice(["s", "u"]),
        )
        elements.append(
            Element.parse(str(index), f"{order}:{sign}{bits}/{storage}{f'X{repeat}' * (repeat > 1)}>>{shift}")
        )
        size = storage // 8 * repeat
        content += random.bytes(-len(content) % size) + (stored := random.bytes(size))
        raw = int.from_bytes(stored[: storage // 8], {"be": "big", "le": "little"}[order]) >> shift & (1 << bits) - 1
        expected.append(raw - (1 << bits) * (sign == "s" and raw >> bits - 1))
    content += random.bytes(-len(content) % max(each.size_bytes for each in elements))
    scan = Scan(elements)
    assert [scan.decode(2 * content, each.name).tolist() for each in elements] == [[each] * 2 for each in expected]


@pytest.mark.parametrize("text", ["", "be:s16", "be:s17/16>>0", "le:s12/16>>5", "le:s24/24>>0"])
def test_a_type_that_is_not_known_is_refused(text):
    with pytest.raises(EdgebearError, match="not known"):
        Element.parse("in_accel_x", text)


def test_a_scale_is_not_applied_twice():
    with pytest.raises(EdgebearError, match="states its own scale"):
        open_source(str(adxl382()[1]), SignalOptions(sensitivity=2000))


def test_a_setting_that_may_not_be_written_gets_the_rule(monkeypatch):
    _, link = adxl382()
    monkeypatch.setattr(
        type(link), "write_text", lambda *_: (_ for _ in ()).throw(PermissionError(13, os.strerror(13)))
    )
    with pytest.raises(EdgebearError, match=r"may not read or set up .*chmod -R g=u /sys%p"):
        next(open_source(str(link), SignalOptions()).blocks())


def test_the_sensors_own_fifo_keeps_room_after_its_interrupt():
    folder, link = adxl382()
    write_tree(folder, {"buffer0/hwfifo_watermark_max": 315})
    with reading(link):
        assert read_tree(folder)["buffer0/watermark"] == "26"


def test_an_ad7768_is_signed_whatever_an_older_kernel_says():
    _, link = iio_tree("ad7768-1", {"voltage0": "be:u24/32>>8"}, in_voltage_scale=0.5, sampling_frequency=32_000)
    with reading(link) as send:
        assert send(struct.pack(">i", -4 << 8))[0].signal.samples.tolist() == [[-2]]
