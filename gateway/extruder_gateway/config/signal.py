"""One signal of a line: where it comes from, and in what unit."""

from typing import ClassVar

from extruder_gateway.config.section import Section
from extruder_gateway.config.units import PRESSURE, Quantity


class SignalConfig(Section):
    node: str | None = None
    """Its OPC UA node, best as `nsu=<namespace URI>;s=<name>`. Needed only to run."""
    source: str | None = None
    """One of the line's `sources`, where the tag is not on the PLC."""
    range: tuple[float, float]
    """The sensor's range, in `unit`."""
    unit: str | None = None
    """The unit of the tag, of its column in logs, of `range` and of `alarm_high`."""
    raw: tuple[float, float] | None = None
    """Where the tag holds counts: those at the two ends of `range`. Logs still hold `unit`."""
    column: str | None = None
    """Its name in logs. By default the signal's own."""


class PressureConfig(SignalConfig):
    quantity: ClassVar[Quantity] = PRESSURE

    alarm_high: float | None = None
    """The limit for the overpressure alarms."""
    after_screen: bool = False
    """Whether it sits after the screen pack, as a die transducer does."""
