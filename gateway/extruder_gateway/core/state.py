"""All that a cycle remembers. Plain data, so that it can be saved across a restart."""

from dataclasses import dataclass, field

from extruder_gateway.core.alarms import AlarmList
from extruder_gateway.core.drive import Drive
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.product.sensor import ProductState


@dataclass(slots=True)
class CycleState:
    clock_s: float = 0.0
    """Runs on across restarts, downtime included."""
    heartbeat: int = 0
    drive: Drive = field(default_factory=Drive)
    pressures: PressureState = field(default_factory=PressureState)
    product: ProductState = field(default_factory=ProductState)
    alarms: AlarmList = field(default_factory=AlarmList)
