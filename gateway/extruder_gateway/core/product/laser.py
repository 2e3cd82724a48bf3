"""Reads the laser's one or two axes."""

from collections.abc import Mapping

from extruder_gateway.core.signals import OUTER_DIAMETER, OUTER_DIAMETER_Y, Signal
from extruder_gateway.core.values import Status, Value

# Of its span. Below this it reads only its own noise.
NO_PRODUCT_SHARE = 0.01

NO_LASER = Value(None, Status.BadNotConnected)
NO_PRODUCT = Value(None, Status.BadInvalidState)
ROUND = Value(0.0)


class Laser:
    def __init__(self, signals: Mapping[str, Signal]) -> None:
        self._smallest_mm = {
            name: NO_PRODUCT_SHARE * signals[name].span
            for name in (OUTER_DIAMETER, OUTER_DIAMETER_Y)
            if name in signals
        }

    def read(self, inputs: Mapping[str, Value]) -> tuple[Value, Value, str]:
        """Outer diameter, ovality, and what is wrong with them."""
        axes_mm, failed = [], None
        for name, smallest_mm in self._smallest_mm.items():
            axis = inputs[name]
            if axis.value is None:
                failed = failed or axis
            elif (mm := float(axis.value)) < smallest_mm:
                return NO_PRODUCT, NO_PRODUCT, "the laser sees no product"
            else:
                axes_mm.append(mm)
        match axes_mm, failed:
            case [mm], None:
                return Value(mm), ROUND, ""
            case [x_mm, y_mm], _:
                return Value((x_mm + y_mm) / 2), Value(abs(x_mm - y_mm)), ""
            case [mm], Value() as missing:
                return Value(mm, Status.Uncertain), missing, "one of the laser's axes has failed"
            case _, Value() as missing:
                return missing, missing, "the laser gives no reading"
        return NO_LASER, NO_LASER, "the line has no outer_diameter"
