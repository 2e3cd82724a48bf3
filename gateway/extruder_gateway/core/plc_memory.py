"""What a restart must know of a line's PLC. It is saved with the cycle, which does not use it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Stop:
    """A source that was found in STOP, and has shown no life since."""

    endpoint: str = ""
    reason: str = "the PLC may be in STOP"
    readings: dict[str, float] = field(default_factory=dict)
    """What it goes on serving, by tag."""


@dataclass(slots=True)
class PlcMemory:
    address: str | None = None
    pressures: dict[str, str | None] = field(default_factory=dict)
    """Where the line and each pressure were read from, by which a renamed one is recognised."""
    stops: dict[str, Stop] = field(default_factory=dict)
    """By the name of the source, which is empty for the line's PLC."""
