from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.service.daemon import next_due


def test_small_delays_do_not_add_up():
    assert next_due(10.0, 10.2, 10.9) == (11.0, 0)


def test_cycles_missed_in_a_stall_are_skipped():
    assert next_due(10.0, 17.7, 17.8) == (19.0, 8)
    assert next_due(10.0, 10.0, 14.9) == (15.0, 4)


@given(late_s=st.floats(0, 1e4), busy_s=st.floats(0, 1e4))
def test_cycles_stay_on_the_grid_and_never_come_in_a_burst(late_s, busy_s):
    due_s, skipped = next_due(0.0, late_s, late_s + busy_s)
    assert due_s == skipped + 1
    assert late_s + 0.5 <= due_s <= late_s + busy_s + 1.5
