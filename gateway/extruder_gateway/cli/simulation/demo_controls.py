"""The buttons that the demo adds to the operator page."""

from collections.abc import Callable
from functools import partial

from extruder_gateway.control.action_table import DemoControl
from extruder_sim.scenario import Event, EventKind, Fault, FaultKind, SetPoints
from extruder_sim.simulation import Simulation

_SPEED_STEP_RPM = 20
_SPEED_RANGE_RPM = (20, 160)
# The haul-off follows the screw, so that the tube keeps its size.
_M_MIN_PER_RPM = 0.12


def demo_controls(simulation: Simulation) -> list[DemoControl]:
    def change_speed(by_rpm: float) -> None:
        slowest, fastest = _SPEED_RANGE_RPM
        rpm = min(max((simulation.set_points.screw_speed or 0) + by_rpm, slowest), fastest)
        simulation.apply(SetPoints(screw_speed=rpm, line_speed=rpm * _M_MIN_PER_RPM))

    cut_wire = Fault(kind=FaultKind.OPEN_LOOP, signal="p3")
    dead_head = Fault(kind=FaultKind.DEAD_BRIDGE, signal="head")
    # Enough to pass the head's limit at the demo's speeds.
    clog = Event(kind=EventKind.SCREEN_CLOG, size=6, ramp_s=90)
    return [
        _control("Break the p3 transducer", partial(simulation.apply, cut_wire)),
        _control("Break the head transducer", partial(simulation.apply, dead_head)),
        _control("Repair transducers", simulation.clear_faults),
        _control("Clog the screen", partial(simulation.apply, clog)),
        _control("Clean the screen", simulation.clear_events),
        _control("Slower", partial(change_speed, -_SPEED_STEP_RPM)),
        _control("Faster", partial(change_speed, _SPEED_STEP_RPM)),
    ]


def _control(label: str, action: Callable[[], None]) -> DemoControl:
    async def press() -> None:
        action()

    return DemoControl(label, press)
