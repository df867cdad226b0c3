import pytest

from edgebear.readers import statements


@pytest.mark.parametrize(
    ("text", "rate_hz"),
    [
        ("Config: data_rate = 2000.0 Hz, filter = 488 Hz", 2000),
        ("ODR=26667, FS=16g", 26_667),
        ("FS: 2.5 V", None),
        ("Sample rate,500,500,500", 500),
        ("Sample rate;25,6 kHz", 25_600),
        ("Sample rate: 1,000,000", None),
        ("Scan Rate: 100 kS/s", 100_000),
        ("Sample Interval,CH1:0.0005 CH2:0.0005", 2000),
        ("Sample interval: 10", None),
        ("Baud rate: 9600", None),
        ("tacho fs: 100\nfs: 4000", 4000),
        ("fs: 100\nfs: 4000", None),
    ],
)
def test_a_rate_is_taken_only_where_it_is_beyond_doubt(text, rate_hz):
    assert statements.read(text.splitlines()).rate_hz == rate_hz


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Horizontal Units,s\nVertical Units,V", "V"),
        ("Unit: g (1 g = 9.81 m/s2)", "g"),
        ("Gyro unit: dps\nAccelerometer unit: mg", "mg"),
        ("Vibration in mm/s", "mm/s"),
        ("Range: 160 m/s2", None),
        ("Sensitivity 10 mV/m/s2", None),
        ("Vibration data (raw)", None),
        ("Unit: 7", None),
    ],
)
def test_a_unit_is_taken_only_where_it_is_that_of_the_samples(text, unit):
    assert statements.read(text.splitlines()).unit == unit
