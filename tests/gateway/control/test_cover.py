from dataclasses import replace

from extruder_gateway.control.cover import Cover, cover_of
from extruder_gateway.core.values import Value
from testbed.site import produce, tube_line


async def test_cover_is_claimed_only_as_far_as_it_is_known(make_rig):
    rig = await make_rig(tube_line(untrained=True))
    await produce(rig, 180, faults=[{"kind": "open_loop", "signal": "p1", "at_s": 0}])
    result = rig.live_lines.lines["tube"].latest.result
    assert cover_of(result, "p1") is Cover.NO_ESTIMATE
    assert cover_of(result, "head") is Cover.COVERED

    unsure = replace(result.pressures["head"], uncertainty=Value(40.0))
    assert cover_of(replace(result, pressures={"head": unsure}), "head") is Cover.ROUGH
