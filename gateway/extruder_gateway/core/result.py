"""All that one cycle gives. Nothing outside `core` needs to look at the cycle's state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from extruder_gateway.core.alarms import Alarm, Shelf
from extruder_gateway.core.outputs import LineOutputs
from extruder_gateway.core.pressure.outputs import PressureOutputs
from extruder_gateway.core.product.outputs import ProductResult
from extruder_gateway.core.values import Value


# Not frozen, which would triple the cost of making one.
@dataclass(slots=True)
class CycleResult:
    values: list[Value]
    """In the order of `Cycle.outputs`. `line`, `pressures` and `product` hold them by name."""
    alarms: tuple[Alarm, ...]
    time_s: float
    """On the cycle's own clock, as the alarms' times are."""
    line: LineOutputs
    pressures: Mapping[str, PressureOutputs]
    product: ProductResult | None
    inputs: Mapping[str, Value]
    """As the cycle judged them: a frozen or impossible input has no value."""
    entered: Mapping[str, float | None]
    """The inputs that an operator supplies, because the PLC does not."""
    shelves: Sequence[Shelf]
    """Also of alarms that are not active."""
