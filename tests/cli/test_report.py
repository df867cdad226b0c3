"""What the report of `edgebear analyze` says and draws."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, drawn, legibility
from formats import table_text
from helpers import signal_of, vibration, write_wav

MACHINE = ("--rpm", 1797, "--bearing", "SKF 6205-2RS")


@pytest.fixture
def report(cli, browser):
    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()

        def show(*arguments):
            assert (finished := cli("analyze", *arguments, "--out", "r.html")).status == 0, finished.err
            page.goto(Path("r.html").resolve().as_uri())
            return page

        yield show


def figure(page, title):
    return page.locator("figure", has=page.locator("figcaption", has_text=re.compile(f"^{title}"))).first


def test_it_opens_with_every_channel_the_worst_first_and_prints_whole(report, program):
    bad = np.append(signal_of(20), signal_of(20, damage=0.3))
    page = report(
        write_wav("pump 7.wav", np.transpose([signal_of(40), signal_of(40), bad]), 8000), *MACHINE, "--learn", "9s"
    )
    overview = page.locator(".overview > div").all_inner_texts()
    assert [each.split()[1:3] for each in overview] == [["3", "danger"], ["1", "ok"], ["2", "ok"]]
    assert "Outer-race damage (SKF 6205-2RS) was found.\n\nWhat to do: Inspect the machine now" in overview[0]
    assert page.inner_text("h1") == "pump 7.wav"
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        smallest_px, contrast, overlaps = legibility(page)
        assert (smallest_px >= 12, contrast >= 4.5, overlaps) == (True, True, [])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    envelope = figure(page, "Envelope")
    listed = page.locator("section").first.locator("tr", has_text=re.compile("^(Tone|Harmonic)")).count()
    assert envelope.locator("circle").count() == listed > 3
    assert len(drawn(envelope)["mark outer_race"]) >= listed
    for part, name in (("outer_race", "BPFO"), ("inner_race", "BPFI"), ("rolling_element", "2\xd7BSF")):
        label = envelope.locator(f"text.{part}").first
        place = float(label.get_attribute("x")[:-1]) / 100
        assert (label.text_content(), place) == (
            name,
            pytest.approx(drawn(envelope)[f"mark {part}"][0][0][0], abs=0.001),
        )
    assert (
        len({each.evaluate("e => getComputedStyle(e).strokeDasharray") for each in envelope.locator(".mark").all()})
        == 3
    )
    assert re.search(r"From \d+ s to 40 s", envelope.inner_text())
    velocity = drawn(figure(page, "Velocity spectrum"))
    peaks = [x for x, y in velocity["curve"][0] if y < 100]
    assert min(abs(each - velocity["mark order"][0][0][0]) for each in peaks) < 0.005

    page.emulate_media(media="print")
    status = page.locator(".status").first.evaluate(
        "e => [getComputedStyle(e).color, getComputedStyle(e).backgroundColor]"
    )
    assert status == ["rgb(192, 22, 22)", "rgba(0, 0, 0, 0)"]
    page.pdf(path="r.pdf", format="A4")
    sheets = subprocess.check_output([program("pdftotext"), "r.pdf", "-"], text=True).split("\f")[:-1]
    assert "DANGER" in sheets[0]
    assert all(re.search(r"[Cc]hannel [123]", each) for each in sheets if "frequency" in each or "over time" in each)
    assert sum("Harmonic" in each or "dB over the floor" in each for each in sheets) == 1


@pytest.mark.data
def test_a_short_healthy_file_says_what_was_not_checked_and_how_much_more_to_record(report, data):
    text = report(data / "cwru/97.mat", "--rpm", 1797, "--bearing", 6205).inner_text("body")
    assert "fault healthy" not in text
    for said in ("No bearing damage was found", "No repair is needed", "about 11 min more", "Not checked: Nothing"):
        assert said in text


def test_a_missing_speed_is_named(report):
    noise = np.random.default_rng(0).normal(0, 0.1, 24_000).astype(np.float32)
    assert re.search(
        "Not checked:.*The speed is not known", report(write_wav("a.wav", noise, 8000)).inner_text(".overview")
    )


def test_a_hole_is_shown_where_it_is(report):
    kept = np.r_[: 20 * 2500, 40 * 2500 : 60 * 2500]
    Path("a.csv").write_text(table_text(vibration(60, 2500, 0), 2500, "t (s),x (g)", keep=kept))
    page = report("a.csv")
    assert "from 20 s to 40 s, samples were lost" in page.inner_text("table")
    box = figure(page, "RMS").locator(".shade.sensor_fault").evaluate("e => [e.getBBox().x, e.getBBox().width]")
    assert box == pytest.approx([1000 / 3] * 2, abs=2)
    assert "blank" in figure(page, "Spectrogram").inner_text()


def test_a_flat_file_has_no_spectrogram_and_an_absurd_sample_flattens_nothing(report):
    assert report(write_wav("a.wav", np.full(30_000, 0.3, np.float32), 8000)).locator("image").count() == 0
    for absurd in (1e4, 1e30):
        samples = signal_of(30).copy()
        samples[100_000] = absurd
        page = report(write_wav("a.wav", samples, 8000))
        assert "1 spike(s) run off the scale" in figure(page, "Waveform").inner_text()
        assert (
            max(abs(float(each)) for each in figure(page, "Waveform").locator("text:not(.tick)").all_text_contents())
            < 1
        )
        assert float(figure(page, "Spectrogram").locator(".scale").inner_text().split()[0][1:]) < 69


def test_long_times_read_as_people_write_them(cli):
    samples = np.random.default_rng(0).normal(0, 0.1, 108_000).astype(np.float32)
    samples[100_000:] = 0
    printed = cli("analyze", write_wav("a.wav", samples, 10), "--model", "mtl-cnn-lite").out
    assert all(each in printed for each in ("3 h at 10 Hz", "from 2 h 46 min 40 s to the end"))
    assert not re.search(r"\de\+", printed + re.sub(r'href="[^"]*"', "", Path("a.report.html").read_text()))


def test_a_recording_of_the_same_name_gets_a_report_of_its_own(cli):
    for folder in ("a", "b", "a", "b"):
        Path(folder).mkdir(exist_ok=True)
        np.save(f"{folder}/pump.npy", signal_of(1))
        said = cli("analyze", f"{folder}/pump.npy", "--rate", 8000).err
        assert f"Wrote pump{'-2' * (folder == 'b')}.report.html" in said
    assert len(list(Path().glob("*.html"))) == 2


def test_the_onset_has_its_snapshot_and_its_date(report):
    Path("run").mkdir()
    for day in range(1, 29):
        write_wav(f"run/2026-02-{day:02}_06-30-00.wav", (1 + 9 * (day > 20)) * vibration(1, 8000, 0, seed=day), 8000)
    page = report("run")
    assert "the alarm rose at snapshot 21 (2026-02-21 06:30)" in page.inner_text("table")
    assert "Feb" in figure(page, "RMS").locator(".tick").first.text_content()
