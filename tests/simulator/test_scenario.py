import pytest
import yaml
from pydantic import ValidationError

from extruder_sim.scenario import Scenario, bundled_scenarios
from extruder_sim.steady_runs import steady_runs


@pytest.mark.parametrize("name", bundled_scenarios())
def test_all_of_a_bundled_scenario_happens_within_its_duration(name):
    scenario = Scenario.model_validate(yaml.safe_load(bundled_scenarios()[name].read_bytes()))
    assert scenario.description
    for entry in (*scenario.changes, *scenario.events, *scenario.faults):
        assert entry.at_s < scenario.duration_s


@pytest.mark.parametrize(
    ("scenario", "place"),
    [
        ({"start": {"screw_speed": 161}}, "start.screw_speed"),
        ({"start": {"material": "PVC-A"}}, "start.material"),
        ({"profile": "pvc-tube-60", "start": {"die_mm": 15}}, "start.die_mm"),
        ({"profile": "extrudex-pp", "start": {"die_mm": 20}}, "start.die_mm"),
        (
            {"profile": "extrudex-pp", "changes": [{"at_s": 1, "line_speed": 5}]},
            "changes.0.line_speed",
        ),
        ({"events": [{"kind": "material_change"}]}, "events.0.material"),
        ({"events": [{"kind": "starvation", "size": 25}]}, "events.0.size"),
        ({"faults": [{"kind": "plugged_port", "signal": "line_speed"}]}, "faults.0.signal"),
        ({"plant": {"torque": 0}}, "plant.torque"),
        ({"profile": "pvc-tube-60", "tags": {"p4": {"filter_s": 2}}}, "tags.p4"),
        ({"fault": []}, "fault"),
    ],
)
def test_what_does_not_fit_is_refused_at_its_key(scenario, place):
    with pytest.raises(ValidationError) as refused:
        Scenario.model_validate(scenario)
    assert [".".join(map(str, error["loc"])) for error in refused.value.errors()] == [place]


def test_steady_runs_follow_the_design_with_a_weighing_error():
    runs = steady_runs("pvc-tube-60", seed=1)
    assert len({(run["material"], run["die"], round(run["screw_speed"])) for run in runs}) == 56
    errors = [abs(run["mass_flow"] / run["true_mass_flow"] - 1) for run in runs]
    assert 0.005 < max(errors) < 0.02
    assert all(14 < run["outer_diameter"] < 21 for run in runs)
