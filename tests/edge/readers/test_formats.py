import os
import tracemalloc
from pathlib import Path

import nptdms
import numpy as np
import pytest
import scipy.io
import soundfile
from formats import WRITERS, write_uff
from helpers import vibration

from edgebear import EdgebearError, readers
from edgebear.config import units
from edgebear.config.signal import SignalOptions
from edgebear.readers import table

RATE_HZ = 12_000
SAMPLES_G = vibration(2, RATE_HZ)


def substance(verdicts):
    return [(each["offset_s"], each["status"], each["fault"]["location"]) for each in verdicts]


@pytest.mark.parametrize(("unit", "scale"), [("g", 1), ("m/s2", 9.80665)])
@pytest.mark.parametrize("name", WRITERS)
def test_one_signal_in_every_format_and_unit_gives_one_verdict(cli, name, unit, scale):
    machine = ("--rpm", 1797, "--bearing", 6205, "--json")
    options = WRITERS[name](Path(name), SAMPLES_G * np.float32(scale), RATE_HZ, unit)
    verdicts = cli("run", "--device", name, *options, *machine).verdicts
    expected = cli("run", "--device", "-", "--rate", RATE_HZ, *machine, stdin=SAMPLES_G.tobytes()).verdicts
    assert substance(verdicts) == substance(expected) == [(1, "warning", "outer_race"), (2, "warning", "outer_race")]
    for key in ("rms_g", "peak_g", "crest_factor", "kurtosis", "velocity_rms_mm_s"):
        assert [each["levels"][key] for each in verdicts] == pytest.approx(
            [each["levels"][key] for each in expected], 1e-3
        )


@pytest.mark.parametrize("name", [name for name in WRITERS if name[-3:] not in ("csv", "txt")])
def test_a_file_that_is_cut_or_junk_gets_one_line(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, SAMPLES_G[:3000], RATE_HZ, "g")
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for content in [*(whole[:length] for length in random.integers(1, len(whole) - 40, 12)), random.bytes(5000)]:
        path.write_bytes(content)
        with pytest.raises(EdgebearError, match=rf"^[^\n]*{name}[^\n]*$"):
            readers.read(path, SignalOptions(rate_hz=RATE_HZ))


@pytest.mark.parametrize("suffix", readers.FORMATS)
def test_a_file_past_the_limit_is_refused_unread(tmp_path, suffix):
    path = tmp_path / f"huge{suffix}"
    path.touch()
    os.truncate(path, int(readers.FORMATS[suffix].most_gb * 1e9) + 1)
    with pytest.raises(EdgebearError, match="over the limit of"):
        readers.open_signals(path)


def test_a_small_mat_file_that_would_unpack_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MOST_HELD_VALUES", 10_000)
    scipy.io.savemat(tmp_path / "a.mat", {"x": np.zeros(10_001)}, do_compression=True)
    with pytest.raises(EdgebearError, match="over 10,000 values"):
        readers.open_signals(tmp_path / "a.mat")


@pytest.mark.parametrize("name", ["a.wav", "a.npy"])
def test_a_long_file_is_never_held_whole(tmp_path, name):
    samples = np.tile(SAMPLES_G, 400)
    WRITERS[name](tmp_path / name, samples, RATE_HZ, "g")
    tracemalloc.start()
    (signal,) = readers.open_signals(tmp_path / name, SignalOptions(rate_hz=RATE_HZ))
    count = sum(block.signal.samples.size for block in signal.blocks(RATE_HZ))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == len(samples)
    assert peak_bytes < samples.nbytes / 2


@pytest.mark.parametrize(
    ("spellings", "g"),
    [
        ("g|G|[g]|g's", 1),
        (
            "m/s2|m/s^2|m/s²|M/S**2|m/s/s|m s-2|m·s⁻²|ms^-2|mps2|m_s2|m/sec^2|metres/s2|m/s\ufffd",
            1 / 9.80665,
        ),
        ("m.s-2|m*s^-2|meters per second squared", 1 / 9.80665),
        ("mg|milli-g|milli g|mG", 0.001),
        ("µg|μg|ug|micro-g", 1e-6),
        ("mm/s²", 1 / 9806.65),
        ("in/s^2", 1 / 386.0886),
        ("m/s|mm/s|ms|V|s|kg", None),
    ],
)
def test_units_as_they_are_spelled(spellings, g):
    assert [units.g_per(each) for each in spellings.split("|")] == [pytest.approx(g)] * len(spellings.split("|"))


@pytest.mark.parametrize("transposed", [False, True])
def test_unnamed_columns_are_chosen_by_the_user(tmp_path, transposed):
    columns = np.array([SAMPLES_G, 2 * SAMPLES_G])
    np.save(tmp_path / "a.npy", columns.T if transposed else columns)
    with pytest.raises(EdgebearError, match="Give --channel, from 1, 2"):
        readers.read(tmp_path / "a.npy", SignalOptions(rate_hz=RATE_HZ))
    with pytest.raises(EdgebearError, match="--rate"):
        readers.read(tmp_path / "a.npy", SignalOptions(channels=("2",)))
    recording = readers.read(tmp_path / "a.npy", SignalOptions(rate_hz=RATE_HZ, channels=("2",)))
    np.testing.assert_array_equal(recording.samples, columns[1:])


def test_an_array_with_named_fields_states_its_rate_and_unit(tmp_path):
    fields = np.rec.fromarrays([np.arange(24_000) / 12, SAMPLES_G * 1000, SAMPLES_G], names="time_ms,acc_x_mg,temp")
    np.save(tmp_path / "a.npy", fields)
    recording = readers.read(tmp_path / "a.npy")
    assert (recording.rate_hz, recording.channels) == (RATE_HZ, ("acc_x",))
    np.testing.assert_allclose(recording.samples[0], SAMPLES_G, rtol=1e-5)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{"a": 1}] * 100, object), allow_pickle=True)
    with pytest.raises(EdgebearError, match="not a valid NPY file"):
        readers.read(tmp_path / "a.npy", SignalOptions(rate_hz=RATE_HZ))


def test_channels_with_their_own_clocks_each_get_verdicts(cli):
    with nptdms.TdmsWriter("a.tdms") as writer:
        for group, rate_hz in (("Motor", 12_000), ("Pump", 8000)):
            properties = {"wf_increment": 1 / rate_hz, "unit_string": "g"}
            writer.write_segment([nptdms.ChannelObject(group, "DE", SAMPLES_G, properties)])
    verdicts = cli("run", "--device", "a.tdms", "--json").verdicts
    assert [(each["channel"], each["offset_s"]) for each in verdicts] == [
        *((name, second) for second in (1, 2) for name in ("Motor/DE", "Pump/DE")),
        ("Pump/DE", 3),
    ]


def test_volts_need_a_sensitivity_and_a_stated_unit_is_never_overridden(tmp_path):
    for name, unit in (("volts.tdms", "Volts"), ("g.tdms", "g")):
        WRITERS["a.tdms"](tmp_path / name, SAMPLES_G / 10, RATE_HZ, unit)
    assert not readers.read(tmp_path / "volts.tdms", SignalOptions(unit="g")).in_g
    scaled = readers.read(tmp_path / "volts.tdms", SignalOptions(sensitivity=0.1))
    np.testing.assert_allclose(scaled.samples[0], SAMPLES_G, rtol=1e-5)
    for options in (SignalOptions(unit="m/s2"), SignalOptions(sensitivity=0.1)):
        with pytest.raises(EdgebearError, match="DE in g"):
            readers.read(tmp_path / "g.tdms", options)
    with pytest.raises(EdgebearError, match="not an acceleration"):
        readers.read(tmp_path / "g.tdms", SignalOptions(channels=("housing",)))


def test_uff_without_a_unit_is_not_taken_for_g_and_a_force_is_no_signal(tmp_path):
    write_uff(tmp_path / "a.uff", SAMPLES_G, RATE_HZ, "NONE")
    write_uff(tmp_path / "a.uff", SAMPLES_G, RATE_HZ, "N", quantity=13)
    assert (readers.read(tmp_path / "a.uff").channels, readers.read(tmp_path / "a.uff").in_g) == (("1",), False)
    assert readers.read(tmp_path / "a.uff", SignalOptions(unit="m/s2")).in_g


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("misnamed", ["a", "b.csv", "b.wav"])
def test_a_file_is_known_by_its_content(tmp_path, name, misnamed):
    WRITERS[name](tmp_path / name, SAMPLES_G[:500], RATE_HZ, "g")
    recording = readers.read((tmp_path / name).rename(tmp_path / misnamed), SignalOptions(RATE_HZ))
    np.testing.assert_allclose(recording.samples, [SAMPLES_G[:500]], atol=1e-5)


def test_bare_samples_are_read_with_a_format(tmp_path):
    counts = (np.c_[SAMPLES_G, -SAMPLES_G, SAMPLES_G] * 2049).astype(">i2")
    counts.tofile(tmp_path / "a.dat")
    options = SignalOptions(RATE_HZ, sensitivity=2049, sample_format="s16be", interleaved_channels=3)
    np.testing.assert_allclose(readers.read(tmp_path / "a.dat", options).samples, counts.T / 2049, rtol=1e-6)
    with pytest.raises(EdgebearError, match="not a whole number of samples"):
        readers.read(tmp_path / "a.dat", SignalOptions(RATE_HZ, sample_format="s16be", interleaved_channels=7))


def test_a_tdms_scale_that_cannot_be_applied_gives_no_level_in_g(tmp_path):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Linear_Slope": 10.0, "NI_Scale[0]_Linear_Y_Intercept": 0.0}
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as writer:
        for kind in ("Linear", "PieceWisePolynomial"):
            properties = {"wf_increment": 1 / RATE_HZ, "unit_string": "g", "NI_Scale[0]_Scale_Type": kind}
            writer.write_segment([nptdms.ChannelObject("Pump", f"acc {kind}", SAMPLES_G / 10, scale | properties)])
    scaled, raw = readers.open_signals(tmp_path / "a.tdms")
    np.testing.assert_allclose(scaled.whole().samples[0], SAMPLES_G, rtol=1e-5)
    assert (scaled.in_g, raw.in_g) == (True, False)
    assert "cannot be applied" in raw.notices[0]


def test_a_spectrum_is_refused_as_one_in_each_format(tmp_path):
    lines = np.abs(SAMPLES_G[:500])
    scipy.io.savemat(tmp_path / "a.mat", {"f": np.arange(500) / 2, "x": lines})
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as writer:
        properties = {"wf_increment": 0.01, "wf_xunit_string": "Hz", "unit_string": "g"}
        writer.write_segment([nptdms.ChannelObject("Pump", "DE", lines, properties)])
    write_uff(tmp_path / "a.uff", lines, RATE_HZ, "g2/Hz", function_type=9)
    for name in ("a.mat", "a.tdms", "a.uff"):
        with pytest.raises(EdgebearError, match="holds a spectrum, not a waveform"):
            readers.read(tmp_path / name, SignalOptions(RATE_HZ))


@pytest.mark.parametrize("count", [3, 40, 290])
def test_a_capture_too_short_for_any_model_has_its_levels(cli, count):
    WRITERS["a.csv"](Path("a.csv"), SAMPLES_G[:count], RATE_HZ, "g")
    (verdict,) = cli("analyze", "a.csv", "--json").verdicts
    assert verdict["status"] != "ok"
    assert count < 40 or verdict["levels"]["rms_g"] == pytest.approx(SAMPLES_G[:count].std(), rel=1e-3)


def test_integer_wav_gives_no_level_and_says_why(cli):
    soundfile.write("a.wav", (SAMPLES_G * 2000).astype(np.int16), RATE_HZ)
    finished = cli("run", "--device", "a.wav", "--json")
    assert [finished.verdicts[0]["levels"][key] for key in ("rms_g", "peak_g", "velocity_rms_mm_s")] == [None] * 3
    assert finished.err.count("Give --sensitivity, in counts per g") == 1


def test_a_wav_file_that_was_written_to_a_pipe(tmp_path):
    soundfile.write(tmp_path / "a.wav", SAMPLES_G, RATE_HZ, "FLOAT")
    content = (tmp_path / "a.wav").read_bytes()
    at = content.index(b"data") + 4
    (tmp_path / "a.wav").write_bytes(content[:at] + b"\xff" * 4 + content[at + 4 :])
    np.testing.assert_array_equal(readers.read(tmp_path / "a.wav").samples[0], SAMPLES_G)


@pytest.mark.data
def test_instruments_files_with_their_own_rates_and_units(data):
    pump = data / "formats/cooling tower pump.tdms"
    stated = {each.name: each.properties["RMS_g"] for each in nptdms.TdmsFile.read(pump)["Waveform"].channels()}
    recordings = [signal.whole() for signal in readers.open_signals(pump)]
    assert {each.channels[0]: each.samples.std() for each in recordings} == pytest.approx(stated, rel=1e-3)
    assert {each.rate_hz for each in recordings} == {5000}

    signals = readers.open_signals(data / "formats/acceleration-58b.uff")
    assert [(each.channels, each.rate_hz) for each in signals] == [((f"MPS set1 Dof{n}",), 3200) for n in (1, 2, 3, 4)]
    content = (data / "formats/acceleration-58b.uff").read_bytes()
    first_m_s2 = np.frombuffer(content.split(b"\n", 13)[13][:4000], "<f4")
    np.testing.assert_allclose(signals[0].whole().samples[0, :1000], first_m_s2 / 9.80665, rtol=1e-6)
