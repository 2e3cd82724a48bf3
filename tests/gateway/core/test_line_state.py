from itertools import groupby

import pytest

from extruder_gateway.core.line_state import LineStateTracker
from extruder_gateway.core.signals import Signal

SPEED = Signal("screw_speed", "rpm", 0, 200)


@pytest.mark.parametrize(
    ("speeds", "states"),
    [
        pytest.param([40] * 3, [("Running", 3)], id="joins a turning line"),
        pytest.param([0, 75, 37, 0], [("Stopped", 4)], id="ignores a pulse"),
        pytest.param([0] + [2] * 200, [("Stopped", 4), ("Starting", 197)], id="warms up slowly"),
        pytest.param(
            [0] + [40] * 50, [("Stopped", 4), ("Starting", 42), ("Running", 5)], id="starts"
        ),
        pytest.param([40, 0, 40], [("Running", 1), ("Stopped", 1), ("Running", 1)], id="dips"),
    ],
)
def test_state_follows_the_speed_at_a_row_every_two_seconds(speeds, states):
    tracker = LineStateTracker()
    seen = [tracker.update(2.0 * row, rpm, SPEED).name for row, rpm in enumerate(speeds)]
    assert [(state, len(list(rows))) for state, rows in groupby(seen)] == states
