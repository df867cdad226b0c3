from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgebear.outputs.charts.axes import MOST_TICKS, Axis, number

ZONES = ["UTC", "Europe/Berlin", "Asia/Kolkata", "America/St_Johns"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1_700_000_000, 1_900_000_000), st.floats(1, 8.9), st.sampled_from(ZONES))
def test_a_clock_has_a_few_ticks_in_order_that_name_their_own_local_time(first_s, power, zone):
    ticks = Axis.of_clock(first_s, first_s + 10**power, ZoneInfo(zone)).ticks()
    times = [time_s for time_s, _ in ticks]
    assert (1 <= len(ticks) <= MOST_TICKS, times == sorted(times), first_s <= times[0]) == (True, True, True)
    for time_s, label in ticks:
        local = datetime.fromtimestamp(time_s, ZoneInfo(zone))
        assert label in [local.strftime(form) for form in ("%H:%M:%S", "%H:%M", "%-d %b", "%b %Y", "%Y")]


@pytest.mark.parametrize(
    ("value", "text"), [(10_800, "10,800"), (100, "100"), (0.1 + 0.2, "0.3"), (2e-5, "0.00002"), (0, "0")]
)
def test_numbers_have_no_exponent(value, text):
    assert number(value) == text
