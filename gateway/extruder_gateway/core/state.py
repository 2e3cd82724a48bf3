"""All that a cycle remembers. Plain data, so that it can be saved across a restart."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from extruder_gateway.core.alarms import AlarmList
from extruder_gateway.core.drive import Drive
from extruder_gateway.core.plc_memory import PlcMemory
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.product.sensor import ProductState

# The line works these out again from its readings, so they may start afresh.
PRIVATE_PARTS = ("heartbeat", "drive", "pressures")
# The loss of any of these raises `StateLost`, which names it in these words.
LASTING_PARTS = {
    "clock_s": "the times of alarms and shelves",
    "alarms": "alarms or shelves",
    "marks": "which transducers are out of service, or the mandrel's entry",
    "product": "the product, corrections or totals",
    "plc": "what was known of the PLC",
}


@dataclass(slots=True)
class Marks:
    """What operators have told the line."""

    out_of_service: list[str] = field(default_factory=list)
    entered_turns: float | None = None


@dataclass(slots=True)
class CycleState:
    clock_s: float = 0.0
    """Runs on across restarts, downtime included."""
    heartbeat: int = 0
    marks: Marks = field(default_factory=Marks)
    drive: Drive = field(default_factory=Drive)
    pressures: PressureState = field(default_factory=PressureState)
    product: ProductState = field(default_factory=ProductState)
    alarms: AlarmList = field(default_factory=AlarmList)
    plc: PlcMemory = field(default_factory=PlcMemory)

    def without_private_parts(self) -> "CycleState":
        return replace(self, drive=Drive(), pressures=PressureState())

    def on_a_new_clock(self) -> "CycleState":
        """For a state whose clock is lost. A shelf's end means nothing without it."""
        state = replace(self.without_private_parts(), clock_s=0.0)
        for name in list(state.alarms.shelved_until_s):
            state.alarms.shelve(name, None)
        for name, alarm in state.alarms.active.items():
            state.alarms.active[name] = replace(alarm, raised_s=0.0)
        return state

    def rename_pressures(self, names: Mapping[str, str]) -> dict[str, str]:
        """`names` has each pressure that stays, with its new name. Returns the renamed alarms."""
        if all(old == new for old, new in names.items()):
            return {}
        self.marks.out_of_service = [names[n] for n in self.marks.out_of_service if n in names]
        self.pressures.rename(names)
        return self.alarms.rename_subjects(names)
