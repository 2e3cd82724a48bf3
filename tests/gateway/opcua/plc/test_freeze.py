import csv
import random

import pytest

from extruder_gateway.core.line_state import PRODUCING
from extruder_gateway.opcua.plc.freeze import FreezeWatch
from extruder_gateway.opcua.plc.timing import Timing

SPEED, CURRENT, MELT = "mesure_vitesse_moteur", "mesure_courant_moteur", "mesure_pression_matiere"
EVERY_TAG = [SPEED, CURRENT, MELT, "mesure_temperature_matiere"] + [
    f"mesure_pression_{number}" for number in (1, 2, 3)
]


def verdicts(rows):
    """One for each second. A row begins with the screw speed."""
    watch, last, changed_s, frozen = FreezeWatch(Timing().stale_s), None, 0, []
    for second, row in enumerate(rows):
        if row != last:
            last, changed_s = row, second - 0.5
        frozen.append(watch.frozen(second, row, changed_s, turning=row[0] > PRODUCING * 200))
    return frozen


def noisy(seconds, levels=(80, 30, 150), seed=0):
    noise = random.Random(seed)
    return [[level + noise.gauss(0, 0.3) for level in levels] for _ in range(seconds)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("seconds", "levels"), [(15, (80, 30, 150)), (40, (80, 150))])
def test_a_noisy_line_that_freezes_is_noticed_in_time_and_until_it_thaws(seconds, levels, seed):
    rows = noisy(seconds, levels, seed)
    frozen = verdicts(rows + rows[-1:] * 600 + noisy(3, levels))
    assert not any(frozen[:seconds])
    assert all(frozen[seconds + 2 : -3])
    assert not any(frozen[-3:])


def test_a_second_freeze_is_noticed_as_soon_as_the_first():
    rows = noisy(20)
    assert verdicts((rows + rows[-1:] * 600) + rows[:5] + rows[4:5] * 3)[-1]


def test_a_source_that_slows_down_is_soon_believed_again():
    slow = [row for row in noisy(30) for _ in range(6)]
    assert not any(verdicts(noisy(60) + slow)[-120:])


@pytest.mark.parametrize(
    "past",
    [
        pytest.param([*noisy(60), [0.0, 0.3, 2.0]], id="a line that stopped"),
        pytest.param([[80.0, 30.0, 150.0]], id="constant tags"),
        pytest.param([[80.0 + i, 30.0 + i, 150.0 + i] for i in range(60)], id="ramps"),
        pytest.param([[80.0, 30.0, *row] for row in noisy(60, [150])], id="one noisy signal"),
        pytest.param([row for row in noisy(30) for _ in range(10)], id="slow updates"),
        pytest.param([*noisy(60), [80.0, 0.0, 0.0]], id="signals at rest at zero"),
    ],
)
def test_stillness_is_no_sign_of_a_stop_after(past):
    assert not any(verdicts(past + past[-1:] * 600))


def real_runs(shared, columns):
    for path in sorted((shared / "recyplast").glob("*.csv")):
        with path.open() as file:
            rows = [
                [float(row.get(name) or "inf") for name in columns] for row in csv.DictReader(file)
            ]
        yield [row for row in rows for _ in range(2)]


@pytest.mark.parametrize("columns", [EVERY_TAG, [SPEED, MELT], [SPEED, CURRENT, MELT]])
def test_real_runs_never_look_frozen(shared, columns):
    assert [sum(verdicts(rows)) for rows in real_runs(shared, columns)] == [0] * 5


def test_a_real_run_that_freezes_is_noticed(shared):
    for rows in real_runs(shared, EVERY_TAG):
        producing = [second for second, row in enumerate(rows) if 10 < row[0] < 200]
        end = producing[len(producing) // 2]
        assert verdicts(rows[end - 120 : end] + [rows[end]] * 20)[-1]
