import os
import re
from pathlib import Path

import numpy as np
import pytest
from formats import table_text
from helpers import judged, signal_of, vibration, write_wav
from playwright.sync_api import sync_playwright

from edgebear.config.plant import Plant, Sensor
from edgebear.outputs.report.analysis import analyze
from edgebear.sources.simulation import Machine, Simulation

MACHINE = ("--rpm", 1797, "--bearing", 6205)


def captions(path):
    return [text.partition(" (")[0] for text in re.findall(r"<figcaption>(.*?)<", Path(path).read_text())]


def test_the_report_stands_alone_in_a_browser_and_keeps_names_as_text(cli, program):
    name = "<img src=x onerror=alert(1)>"
    Path("folder").mkdir()
    text = table_text(vibration(4, 12_000), 12_000, f"t (s),{name} (g)", keep=np.r_[:40_000, 40_100:48_000])
    Path("folder/{{ 7 }}<b>.csv").write_text(text)
    finished = cli("analyze", Path("folder/{{ 7 }}<b>.csv").resolve(), *MACHINE, "--out", "r.html")
    assert "warning. Outer-race damage (6205) was found." in finished.out
    assert "folder/" not in Path("r.html").read_text()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page(
            viewport={"width": 390, "height": 800}
        )
        asked, complaints = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(Path("r.html").resolve().as_uri())
        assert (page.inner_text("h1"), page.inner_text("h2")) == ("{{ 7 }}<b>.csv", f"Channel {name}")
        assert "has a hole before line 40,002" in page.inner_text("ul")
        assert page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        figures = page.locator("figure")
        assert [each.split()[0] for each in figures.all_inner_texts()] == [
            "Waveform",
            "Spectrum",
            "Spectrogram",
            "Velocity",
            "Envelope",
        ]
        # The tallest line of the envelope spectrum stands on the first mark of the outer race.
        points = np.array(re.findall(r"([\d.]+) ([\d.]+)", figures.last.locator(".curve").get_attribute("d")), float)
        mark = float(figures.last.locator("path.outer_race").first.get_attribute("d")[1:].split()[0])
        assert points[points[:, 1].argmin(), 0] == pytest.approx(mark, abs=2)
    assert ([url for url in asked[1:] if not url.startswith("data:")], complaints) == ([], [])


def test_a_files_levels_are_of_all_its_running_and_a_stop_hides_no_alarm(cli):
    running = np.concatenate([vibration(2, 25_600, 0.1), vibration(2, 25_600, 0.3)])
    still = np.random.default_rng(0).normal(0, 0.001, 51_200).astype(np.float32)
    (verdict,) = cli("analyze", write_wav("a.wav", np.append(running, still), 25_600), *MACHINE, "--json").verdicts
    assert (verdict["status"], verdict["fault"]["location"]) == ("warning", "outer_race")
    centred = running - running.mean()
    expected = centred.std(), np.abs(centred).max(), np.mean(centred**4) / centred.var() ** 2
    assert [verdict["levels"][key] for key in ("rms_g", "peak_g", "kurtosis")] == pytest.approx(expected, rel=0.003)
    assert Path("a.report.html").is_file()


def test_a_folder_shows_the_trend_the_alarms_and_the_remaining_life(cli):
    Path("run").mkdir()
    simulation = Simulation(Machine(), 25_600, 0)
    for number in range(80):
        write_wav(f"run/{number}.wav", simulation.advance(4096, max(0, number - 40) / 60), 25_600)
    finished = cli("analyze", "run", "--interval", "1h")
    assert all(text in finished.out for text in ("run 1: danger.", "80 snapshots over 3 days", "Life left:"))
    assert captions("run.report.html")[:5] == [
        "RMS",
        "The level nearest its limit",
        "Kurtosis over time",
        "Remaining life and its 80% interval",
        "Waterfall of spectra over time",
    ]
    assert re.findall(r'<td class="(\w+)"', Path("run.report.html").read_text()) == [
        "learning",
        "ok",
        "warning",
        "danger",
    ]


@pytest.mark.parametrize(
    ("samples", "rate_hz", "status"),
    [
        (np.zeros(30_000), 25_600, "sensor_fault"),
        (np.full(30_000, np.nan), 25_600, "sensor_fault"),
        (np.tile([1e38, -np.inf], 15_000), 25_600, "sensor_fault"),
        (np.random.default_rng(0).normal(0, 1e-4, 60_000), 25_600, "stopped"),
        (vibration(0.11, 25_600), 25_600, "learning"),
        (vibration(3, 10), 10, "learning"),
        ((vibration(25, 2000) * 999).astype(np.int16), 2000, "learning"),
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("error")
def test_any_signal_gets_a_report(cli, samples, rate_hz, status):
    path = write_wav("a.wav", samples if samples.dtype.kind == "i" else samples.astype(np.float32), rate_hz)
    assert [each["status"] for each in cli("analyze", path, *MACHINE, "--json").verdicts] == [status]
    assert "Waveform" in captions("a.report.html")
    assert not re.search(r"\bnan\b", re.sub(r'href="[^"]*"', "", Path("a.report.html").read_text()))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("a.wav --out a.wav", "Name an .html"), ("b.wav", "no recording b.wav"), ("pipe", "record")],
)
def test_mistakes_get_one_line(cli, arguments, cause):
    write_wav("a.wav", vibration(1, 25_600), 25_600)
    os.mkfifo("pipe")
    assert cause in cli("analyze", *arguments.split()).complaint


@pytest.mark.data
def test_a_phone_gets_its_levels_and_why_there_is_no_diagnosis(cli, data):
    path = data / "formats/phone-100hz.csv"
    assert (
        cli("analyze", path, *MACHINE).out.count("No bearing diagnosis is possible at a sample rate of 101.1 Hz") == 3
    )
    levels = [each["levels"] for each in cli("analyze", path, "--json").verdicts]
    expected_g = (
        np.loadtxt(path, delimiter=",", skiprows=1)[:303, 1:].reshape(3, 101, 3).var(axis=1).mean(axis=0) ** 0.5
        / 9.80665
    )
    assert [each["rms_g"] for each in levels] == pytest.approx(expected_g, rel=0.002)
    assert [each["velocity_rms_mm_s"] for each in levels] == [None] * 3


def test_a_short_series_is_judged_by_its_first_quarter(cli):
    Path("run").mkdir()
    for number in range(32):
        write_wav(f"run/{number}.wav", vibration(0.2, 25_600, max(0, number - 16) / 20, seed=number), 25_600)
    finished = cli("analyze", "run", "--json")
    assert (finished.verdicts[0]["status"], finished.err.count("10 s apart")) == ("danger", 1)


def test_a_file_that_goes_flat_says_that_the_sensor_failed_and_when(cli):
    path = write_wav("a.wav", np.append(signal_of(30), np.zeros(80_000, np.float32)), 8000)
    (verdict,) = cli("analyze", path, "--learn", "10s", "--json").verdicts
    assert (verdict["status"], verdict["reasons"]) == ("sensor_fault", ["from 30 s to the end, the signal is flat"])


def test_a_folder_whose_last_half_is_flat_says_so(cli):
    Path("run").mkdir()
    for number in range(24):
        write_wav(f"run/{number}.wav", signal_of(1) * (number < 12), 8000)
    printed = cli("analyze", "run", "--interval", "1d").out
    assert "run 1: sensor_fault." in printed
    assert "from snapshot 13 (12 days) to the end, the signal is flat" in printed


def test_twelve_monthly_snapshots_that_end_loud_give_an_alarm(cli):
    Path("run").mkdir()
    for number, gain in enumerate([*[1] * 10, 5, 10]):
        write_wav(f"run/{number}.wav", gain * vibration(1, 25_600, 0, seed=number), 25_600)
    assert cli("analyze", "run", "--interval", "30d", "--json").verdicts[0]["status"] == "danger"


def test_clipping_is_said_and_its_seconds_count_towards_the_levels(cli):
    samples = np.append(signal_of(2), signal_of(8, gain_db=20).clip(-1, 1))
    (verdict,) = cli("analyze", write_wav("a.wav", samples, 8000), "--json").verdicts
    assert (verdict["status"], verdict["levels"]["rms_g"]) == ("sensor_fault", pytest.approx(samples.std(), rel=0.01))
    assert verdict["reasons"][0].startswith("from 2 s to the end, the signal clips")


def test_ten_seconds_in_zone_d_are_danger(cli):
    samples = 15 / 11.037 * np.sin(2 * np.pi * 100.3 * np.arange(80_000) / 8000)
    path = write_wav("a.wav", samples.astype(np.float32), 8000)
    options = ("--unit", "g", "--iso-group", 2, "--support", "rigid", "--json")
    assert cli("analyze", path, *options).verdicts[0]["status"] == "danger"


def test_the_envelope_chart_is_of_the_seconds_that_gave_the_evidence(cli):
    still = np.random.default_rng(0).normal(0, 0.001, 80_000).astype(np.float32)
    samples = np.concatenate([signal_of(6, damage=0.2), still, signal_of(1)])
    plant = Plant([Sensor(write_wav("a.wav", samples, 8000), unit="g", rpm=1797, bearing="6205")])
    (channel,) = analyze(plant).channels
    excerpt = channel.around_verdict
    assert excerpt.end_s <= 6
    np.testing.assert_array_equal(excerpt.samples, samples[round(8000 * excerpt.start_s) : round(8000 * excerpt.end_s)])
    again = judged([excerpt.samples], 8000, rpm=1797, bearing=Machine.bearing)[1][-1]
    assert again.fault == channel.verdict.fault
