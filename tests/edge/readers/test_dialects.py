"""A table that is written in a random dialect gives the same samples back."""

import gzip

import numpy as np
import pytest

from edgebear import readers

PER_G = {"g": 1, "m/s²": 9.80665, "m.s-2": 9.80665, "mg": 1000, "milli-g": 1000, "µg": 1e6}


def written(random, samples_g, rate_hz):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    delimiter, unit = pick(",", ";", "\t", "|"), pick(*PER_G)
    form, decimal = pick("{:.7f}", "{:.7e}", "{:+.7E}"), "." if delimiter == "," else pick(".", ",")
    unit_place = pick("heading", "row", "above", "below", "beside")
    rate_place = pick("column", "above", "below", "beside")
    names = [f"{pick('Accel ', 'acc_', 'a')}{axis}" for axis in "xyz"[: len(samples_g)]]
    columns = [(name, unit, values * PER_G[unit]) for name, values in zip(names, samples_g, strict=True)]
    if pick(0, 1):
        columns.insert(random.integers(len(columns) + 1), ("Gyro x", "deg/s", random.normal(0, 50, len(samples_g.T))))
    if rate_place == "column":
        columns.insert(0, ("Time", "s", np.arange(len(samples_g.T)) / rate_hz))
    is_headed = {name: unit_place == "heading" or name == "Time" for name, _, _ in columns}
    titles = [[f"{name} ({each})" if is_headed[name] else name for name, each, _ in columns]]
    titles += [[each for _, each, _ in columns]] * (unit_place == "row")
    rows = [[form.format(value).replace(".", decimal) for value in row] for row in np.array([c[2] for c in columns]).T]
    rate = pick(["Sample rate", f"{rate_hz}"], ["fs", f"{rate_hz} Hz"], ["Sample Interval", f"{1 / rate_hz:e}"])
    footer = []
    for number, (place, setting) in enumerate([(rate_place, rate), (unit_place, ["Unit", unit])]):
        if place == "above":
            titles.insert(0, setting)
        footer += [setting] * (place == "below")
        rows[number] += ["", *setting] * (place == "beside")
    lines = [delimiter.join(row) for row in [*[["Pump 7"], []] * pick(0, 1), *titles, *rows, *footer]]
    content = pick("\n", "\r\n").join([*lines, ""]).encode(pick("utf-8", "utf-8-sig", "cp1252", "utf-16"))
    return tuple(names), pick(content, content, gzip.compress(content, 1))


@pytest.mark.parametrize("seed", range(200))
def test_any_dialect_gives_the_same_samples(tmp_path, seed):
    random = np.random.default_rng(seed)
    samples_g, rate_hz = random.normal(0, 0.3, (random.integers(1, 4), 400)), random.choice([500, 4000, 25_600])
    names, content = written(random, samples_g, rate_hz)
    (tmp_path / "a").write_bytes(content)
    recording = readers.read(tmp_path / "a")
    assert (recording.channels, recording.rate_hz, recording.in_g) == (names, rate_hz, True)
    np.testing.assert_allclose(recording.samples, samples_g, atol=1e-6)
