import json

from extruder_gateway.mqtt.messages import cycle_message
from testbed.site import produce, tube_line


async def test_nothing_that_a_model_made_is_marked_as_measured(make_rig):
    rig = await make_rig(tube_line())
    await produce(rig, 200, faults=[{"kind": "open_loop", "signal": "head", "at_s": 130}])
    (row,) = await rig.store.rows_after(rig.store.next_number - 2, 1)
    values = json.loads(cycle_message(row, late=False))["values"]
    believed = {f"{p}.{name}" for p in ("p1", "p2", "p3", "p4") for name in ("Measured", "Best")}
    measured = {name for name, entry in values.items() if entry.get("source") == "Measured"}
    assert measured - {"head.Measured"} == believed | {"tube.OuterDiameter"}
    for name in ("head.Best", "flow.Mass", "tube.WeightPerMetre"):
        assert (values[name]["quality"], values[name]["source"]) == ("Uncertain", "Estimated")
    assert values["head.Best"]["status"] == "UncertainSubstituteValue"
