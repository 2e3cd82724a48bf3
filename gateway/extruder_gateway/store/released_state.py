"""Brings a state that release 0.1.0 saved into today's shape."""

from typing import Any

from extruder_gateway.core.health import Fault
from extruder_gateway.store.partial_decoding import Place


def upgrade(document: dict[str, Any]) -> list[Place]:
    """It kept people's marks among the detectors' own state. Returns what could not be read.

    Marks, faults and latches are carried over. Levels and timers start afresh.
    """
    if "marks" in document:
        return []
    drive, pressures = document.pop("drive", None), document.pop("pressures", None)
    marks: dict[str, Any] = {"out_of_service": [], "entered_turns": None}
    document["marks"] = marks
    transducers: dict[str, Any] = {}
    watches: dict[str, Any] = {}
    document["pressures"] = {
        "diagnosis": {"transducers": transducers},
        "guard": {"watches": watches},
    }
    lost: list[Place] = []
    try:
        marks["entered_turns"] = drive["entered_turns"]
        document["drive"] = {key: drive[key] for key in ("line", "speed_rpm")}
    except (KeyError, TypeError):
        lost.append(("marks", "entered_turns"))
    try:
        found = {name: each["findings"]["found"] for name, each in pressures["transducers"].items()}
        marks["out_of_service"] = [name for name in found if Fault.OUT_OF_SERVICE in found[name]]
        for name, each in pressures["transducers"].items():
            transducers[name] = {"diagnosis": {"found": found[name]}}
            if Fault.OFF_SCALE in found[name] and each.get("peak") is not None:
                climb = {"zone": "lost_while_high", "peak": each["peak"]}
                transducers[name]["detectors"] = {"range": climb}
        for name, latch in pressures["high_pressure"].items():
            watches[name] = {"latches": {"needs_operator": latch["needs_operator"]}}
    except (KeyError, TypeError, AttributeError):
        lost.append(("marks", "out_of_service"))
    return lost
