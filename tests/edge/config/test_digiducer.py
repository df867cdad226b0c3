import pytest
from usb_sensors import DIGIDUCER

from edgebear import EdgebearError
from edgebear.config.digiducer import parse_calibration
from edgebear.config.signal import SignalOptions

IEPE_INPUT = "485B39 200123408388600840000260131"


@pytest.mark.parametrize(
    "text",
    [
        DIGIDUCER,
        f"Microphone ({DIGIDUCER})",
        "333D01  001234    10012343315065020260131  \0",
        "333D01 00012343315065020",
    ],
    ids=["product", "on Windows", "CAL1 chunk", "format 0"],
)
def test_an_accelerometer_states_counts_per_m_s2(text):
    calibration = parse_calibration(text)
    assert (calibration.model, calibration.counts_per_g) == ("333D01", pytest.approx((325_090.4, 637_628.4)))


@pytest.mark.parametrize(("text", "gain"), [(IEPE_INPUT, 1), (IEPE_INPUT.replace(" 2", " 3"), 20)])
def test_an_iepe_input_states_counts_per_volt(text, gain):
    calibration = parse_calibration(text)
    assert (calibration.counts_per_volt, calibration.counts_per_g) == ((gain * 838_860, gain * 840_000), ())


@pytest.mark.parametrize(
    "text", ["", "USB Audio", "TMS 333D", DIGIDUCER[:20], DIGIDUCER.replace(" 1", " 4"), DIGIDUCER[:14] + "0" * 16]
)
def test_other_names_state_nothing(text):
    assert parse_calibration(text) is None


@pytest.mark.parametrize(
    ("text", "sensitivity", "unit", "cause"),
    [
        (DIGIDUCER, 33_150, None, "9.8 times too high"),
        (DIGIDUCER, 65_020, "g", "9.8 times too high"),
        (DIGIDUCER, 325_090, "m/s2", "9.8 times too low"),
        (DIGIDUCER, 637_628, "m/s2", "times too low"),
        (DIGIDUCER, 100, None, "times too high"),
        (IEPE_INPUT, 100, None, "100 mV/g, give --sensitivity 83886"),
    ],
)
def test_a_sensitivity_in_another_unit_is_refused(text, sensitivity, unit, cause):
    with pytest.raises(EdgebearError, match=cause):
        parse_calibration(text).check(SignalOptions(unit=unit, sensitivity=sensitivity))


@pytest.mark.parametrize(
    ("text", "sensitivity", "notices"),
    [
        (DIGIDUCER, None, []),
        (DIGIDUCER, 330_000, ["637,628 counts per g for channel 2"]),
        (IEPE_INPUT, None, ["give --sensitivity 83886"]),
        (IEPE_INPUT, 8389, ["of 10 mV/g"]),
    ],
)
def test_a_scale_that_is_missing_or_in_doubt_is_explained(text, sensitivity, notices):
    calibration, options = parse_calibration(text), SignalOptions(sensitivity=sensitivity)
    calibration.check(options)
    assert all(part in notice for part, notice in zip(notices, calibration.notices(options, (0, 1)), strict=True))
