from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pydantic import TypeAdapter

from extruder_models.fitting.flow.candidates import (
    RIDGE,
    SCREW,
    SVR,
    TADMOR_KLEIN,
    WALL_SLIP,
    Fitted,
)
from extruder_models.fitting.flow.comparison import choose, learning_curve, score
from extruder_models.fitting.flow.model import mistaken_runs
from extruder_models.flow.curve import FlowCurve
from extruder_models.flow.model import HeldOutErrors, Law
from extruder_models.flow.paper import TadmorKlein, WallSlip
from testbed.flow_models import few_runs_rmse, simulated_runs
from testbed.random_screws import random_runs
from tests.models.flow.screws import known_runs, model_of


@cache
def pvc():
    runs = simulated_runs("pvc-tube-60", 7)
    return runs, {c.name: score(c, runs) for c in (SCREW, TADMOR_KLEIN, WALL_SLIP, RIDGE, SVR)}


def relative_error(fitted, runs):
    return np.sqrt(np.mean((fitted.predict(runs) / runs.flow_cm3_min - 1) ** 2))


def test_the_papers_ranking_appears_and_ours_is_served():
    runs, scores = pvc()
    error = {name: scored.errors.runs for name, scored in scores.items()}
    assert error["tadmor-klein"] > error["wall-slip"] > max(error["ridge"], error["svr"])
    assert choose(list(scores.values()), runs) is scores["screw"]


def test_over_several_campaigns_ours_is_no_worse_than_a_tuned_svr():
    others = [simulated_runs("pvc-tube-60", seed) for seed in (6, 8)]
    ours, svr = (
        pvc()[1][c.name].errors.runs + sum(score(c, runs).errors.runs for runs in others)
        for c in (SCREW, SVR)
    )
    assert ours <= svr


def test_ours_halves_the_error_on_a_new_compound_and_on_few_runs():
    runs, scores = pvc()
    for rival in ("ridge", "svr"):
        assert scores["screw"].errors.materials < scores[rival].errors.materials / 2
        assert few_runs_rmse(scores["screw"], runs, 0) < few_runs_rmse(scores[rival], runs, 0) / 2


@pytest.mark.parametrize(("errors", "served"), [((1, 1, 1), "svr"), ((1, 500, 1), "screw")])
def test_a_rival_is_served_only_if_it_wins_every_test(errors, served):
    runs, scores = pvc()
    held_out = HeldOutErrors(runs=errors[0], materials=errors[1], speeds=errors[2])
    rival = replace(scores["svr"], errors=held_out)
    assert choose([scores["screw"], rival], runs).candidate.name == served


@pytest.mark.parametrize("name", ["ridge", "svr"])
def test_a_regression_served_from_its_file_matches_scikit_learn(name):
    runs, scores = pvc()
    fitted = scores[name].candidate.fit(runs[np.arange(56) % 4 > 0], scores[name].settings)
    stored = TypeAdapter(Law).validate_json(fitted.law.model_dump_json())
    assert Fitted(fitted.training, stored).predict(runs) == pytest.approx(
        fitted.predict(runs), rel=1e-9
    )


@pytest.mark.parametrize(
    ("candidate", "law"),
    [
        (TADMOR_KLEIN, TadmorKlein(alpha=20, beta=150)),
        (WALL_SLIP, WallSlip(alpha=10, beta=100, k=0.01, delta=1.6)),
    ],
)
def test_the_physical_fits_recover_their_own_constants(candidate, law):
    runs = known_runs(("PP",))
    runs = replace(runs, mass_flow_kg_h=Fitted(runs, law).predict(runs) * 0.75 * 0.06)
    found, true = (x.model_dump(exclude={"kind"}) for x in (candidate.fit(runs, {}).law, law))
    assert found == pytest.approx(true, rel=1e-3)


@pytest.mark.parametrize(("with_viscosity", "within"), [(True, 0.035), (False, 0.05)])
@pytest.mark.parametrize("seed", range(4))
def test_twelve_runs_of_an_unfamiliar_screw_are_enough(seed, with_viscosity, within):
    runs = random_runs(seed, with_viscosity=with_viscosity)
    # Each die once for each compound, with the speeds in another order each time.
    speeds = np.array([[0, 2, 4], [4, 0, 2], [2, 4, 0], [3, 2, 1]])
    training = np.arange(len(runs)) % 5 == speeds.ravel().repeat(5)
    assert training.sum() == 12
    assert relative_error(SCREW.fit(runs[training], {}), runs[~training]) < within


def test_three_runs_at_one_setting_still_give_a_screw():
    runs = known_runs(("PP",), (80,))
    assert relative_error(SCREW.fit(runs[np.array([1, 1, 1])], {}), known_runs(("PP",))) < 0.03


def test_the_served_curve_gives_what_the_fit_gave():
    runs = random_runs(1)
    runs = replace(
        runs, properties=runs.properties | {"A": replace(runs.properties["A"], viscosity=None)}
    )
    model = model_of(runs)
    rows = zip(runs.material, runs.speed_rpm, runs.pressure_bar, runs.temperature_c, strict=True)
    served = [
        FlowCurve(model, name, runs.properties[name]).estimate(*row).cm3_min for name, *row in rows
    ]
    assert served == pytest.approx(SCREW.fit(runs, {}).predict(runs))


@pytest.mark.parametrize("slip_of_the_pen", [10, 0.1, 1.5])
def test_a_mistyped_run_is_found(slip_of_the_pen):
    runs = pvc()[0]
    assert mistaken_runs(runs) == {}
    flows = runs.mass_flow_kg_h * np.where(np.arange(56) == 20, slip_of_the_pen, 1)
    found = mistaken_runs(replace(runs, mass_flow_kg_h=flows))
    assert found == {20: pytest.approx(slip_of_the_pen, rel=0.1)}


def test_more_runs_teach_more():
    curve = learning_curve(pvc()[1]["ridge"])
    assert curve[-1].held_out_rmse < curve[0].held_out_rmse / 2
