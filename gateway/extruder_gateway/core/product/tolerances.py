"""Raises `OutOfTolerance`. Only a tube that is seen to be within its limits clears it."""

from extruder_gateway.core.alarms import AlarmKind, AlarmList, alarm_name
from extruder_gateway.core.product.settings import DIMENSION_UNITS, DIMENSION_WORDS, OUTER, Product
from extruder_gateway.core.product.tube import TubeAtLaser
from extruder_gateway.core.values import LineState

# Longer than a lump or a drop of water takes to pass the laser.
DELAY_S = 10.0
LOST = "The laser sees no product, though the line is running. Check the tube."


class Tolerances:
    def __init__(self) -> None:
        self._ended: set[str] = set()
        """Dimensions whose alarm, if it stands, is of an earlier run or product."""

    def product_changed(self) -> None:
        self._ended = set(DIMENSION_UNITS)

    def check(
        self,
        now_s: float,
        line_state: LineState,
        product: Product,
        tube: TubeAtLaser,
        alarms: AlarmList,
    ) -> None:
        limits = product.tolerances
        if line_state is LineState.Stopped:
            self._ended = set(limits)
            return
        for name, (low, high) in limits.items():
            judged, message = tube.judged.get(name), None
            size = judged.value if judged and isinstance(judged.value, float) else None
            if tube.lost and name == (OUTER if OUTER in limits else next(iter(limits))):
                message = LOST
            elif size is not None and not low <= size <= high:
                side, limit = ("below", low) if size < low else ("above", high)
                message = (
                    f"The {DIMENSION_WORDS[name]} is {side} the product's limit of "
                    f"{limit:g} {DIMENSION_UNITS[name]}."
                )
            elif size is None and name not in self._ended:
                standing = alarms.active.get(alarm_name(AlarmKind.OutOfTolerance, name))
                message = standing.message if standing else None
            if message:
                self._ended.discard(name)
                alarms.report(
                    now_s,
                    AlarmKind.OutOfTolerance,
                    name,
                    message,
                    on_delay_s=DELAY_S,
                    off_delay_s=DELAY_S,
                )
