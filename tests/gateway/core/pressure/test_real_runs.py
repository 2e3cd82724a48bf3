"""The Recyplast runs, each judged by a model that never saw it."""

from dataclasses import replace

import numpy as np
import pytest

from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, LineState
from extruder_gateway.logs.log import read_log
from extruder_gateway.training.blind_test import BlindErrors
from extruder_gateway.training.pressure.trainer import train_pressure
from testbed.one_transducer import Machine
from testbed.real_line import RealLine, gain, replay

COLD_START = "pp30_33__pp40_33__pp89_33_.csv"


@pytest.fixture(scope="module")
def line(shared):
    return RealLine(shared / "recyplast")


@pytest.fixture(scope="module")
def tables(line):
    return {name: line.replayed(name) for name in line.runs}


@pytest.fixture(scope="module")
def paper_rmse(line):
    return line.paper_rmse(seed=0)


# The measured gain is 15.0 to 15.1, by the seed of the rival network.
@pytest.mark.parametrize(("trained", "least_gain"), [(True, 14.5), (False, 5)])
def test_the_blind_test_beats_the_papers_network_with_honest_intervals(
    line, paper_rmse, trained, least_gain
):
    errors = line.blind_errors(trained=trained)
    pooled = sum(errors.values(), BlindErrors())
    assert gain(paper_rmse, errors) >= least_gain
    assert pooled.availability >= 0.95
    assert 0.90 <= pooled.coverage <= 0.99
    assert all(0.5 < each.rehearsed_bar / each.rmse_bar < 2 for each in errors.values())


@pytest.mark.parametrize(("file", "most"), [("machine-1.csv", 9.0), ("machine-2.csv", 2.6)])
def test_one_real_transducer_is_covered_with_no_model(shared, file, most):
    machine = Machine(shared / "liveline" / file)
    errors = machine.blind_errors()
    assert errors.rmse_bar <= most
    assert (errors.availability >= 0.95, errors.coverage >= 0.9) == (True, True)
    assert 0.5 < errors.rehearsed_bar / errors.rmse_bar < 2
    doubted, alarms = machine.unblanked()
    assert (doubted < 0.01, alarms) == (True, set())


def test_no_healthy_reading_is_replaced_and_few_are_doubted(line, tables):
    for name, table in tables.items():
        readings, replaced, doubted = line.verdicts(name, table)
        assert (replaced, doubted < 0.01 * readings) == (0, True), name


def test_no_wrapped_value_is_published(tables):
    assert max(table.filter(like=".Best").max().max() for table in tables.values()) == 148.5


def test_the_cold_start_reaches_best_and_alarms_in_that_cycle(tables):
    table = tables[COLD_START]
    over = table[table["melt.Measured"] > 120]
    assert over["melt.Best"].max() == 148.5
    assert over["Alarms"].str.contains("HighPressure:melt").all()
    assert (over["State"] == LineState.Starting).all()


def test_speed_pulses_and_idle_hours_do_not_make_the_state_chatter(line, tables):
    for name, table in tables.items():
        turning = line.runs[name].producing & (line.runs[name].signals["screw_speed"] > 0)
        assert (table["State"][turning] == LineState.Running).all()
        assert np.count_nonzero(np.diff(table["State"])) <= 5


def test_a_transducer_found_dead_in_training_is_not_believed(line, shared):
    dead = PressureSignal("p4", "bar", 0, 350)
    bare = replace(line.bare, pressures={**line.bare.pressures, "p4": dead})
    column, recordings = "mesure_pression_4", []
    for name in line.complete[1:]:
        log, recording = (
            read_log(shared / "recyplast" / name, wanted=[column]),
            line.recordings[name],
        )
        recordings.append(
            replace(recording, signals={**recording.signals, "p4": log.column(column)})
        )
    model = train_pressure(bare, recordings, quick=True).model
    assert list(model.set_aside) == ["p4"]

    run = replace(line.runs[COLD_START], signals=recordings[0].signals)
    table = replay(replace(bare, pressure_model=model), run)
    assert (table["p4.Health"] != Health.Normal).all()
