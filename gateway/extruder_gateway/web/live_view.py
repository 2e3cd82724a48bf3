"""A cycle's result as the page gets it."""

import secrets

from extruder_gateway.control.board import Board, LiveLine, Snapshot
from extruder_gateway.control.cover import cover_of
from extruder_gateway.core.alarms import OVERPRESSURE, SEVERITY, Alarm
from extruder_gateway.core.values import Kind, Output, Value

# From this severity, an alarm is second priority: a signal is lost. Overpressure alone is first.
SECOND_PRIORITY = 600
_THIS_PROCESS = secrets.token_hex(4)

Shown = tuple[object, str]


def revision(board: Board) -> str:
    """Changes whenever the lines and their signals may have."""
    return f"{_THIS_PROCESS}-{board.generation}"


def line_view(line: LiveLine, latest: Snapshot) -> dict[str, object]:
    outputs = zip(line.cycle.outputs, latest.result.values, strict=True)
    values = {output.name: _shown(output, value) for output, value in outputs}
    for name, value in latest.result.inputs.items():
        values[name] = value.value, value.status.name
    return {
        "values": values,
        "cover": {name: cover_of(latest.result, name) for name in latest.result.pressures},
        "entered": list(latest.result.entered),
        "alarms": [_alarm(alarm, latest) for alarm in _most_urgent_first(latest)],
    }


def overview(board: Board) -> dict[str, object]:
    return {"lines": [_tile(line, line.latest) for line in board.lines.values() if line.latest]}


def lines_in_alarm(board: Board) -> list[str]:
    return [name for name, line in board.lines.items() if line.latest and _sounding(line.latest)]


def _tile(line: LiveLine, latest: Snapshot) -> dict[str, object]:
    outputs = zip(line.cycle.outputs, latest.result.values, strict=True)
    alarms = _sounding(latest)
    return {
        "name": line.name,
        "simulated": line.simulated,
        "pressures": list(line.settings.pressures),
        "values": {
            output.name: _shown(output, value) for output, value in outputs if output.in_overview
        },
        "alarm": _alarm(alarms[0], latest) if alarms else None,
        "alarms": len(alarms),
    }


def _shown(output: Output, value: Value) -> Shown:
    shown = value.value
    if isinstance(shown, float):
        shown = round(shown, output.decimals)
    elif output.kind is Kind.CHOICE and isinstance(shown, int):
        shown = output.labels[shown]
    return shown, value.status.name


def _sounding(latest: Snapshot) -> list[Alarm]:
    return [alarm for alarm in _most_urgent_first(latest) if alarm.shelved_until_s is None]


def _most_urgent_first(latest: Snapshot) -> list[Alarm]:
    def rank(alarm: Alarm) -> tuple[bool, int, bool]:
        # An overpressure stays above all that is less severe, even once acknowledged.
        level = -SEVERITY[alarm.kind] if alarm.kind in OVERPRESSURE else _priority(alarm)
        return alarm.shelved_until_s is not None, level, alarm.acknowledged

    return sorted(latest.result.alarms, key=rank)


def _priority(alarm: Alarm) -> int:
    return 1 if alarm.kind in OVERPRESSURE else 2 if SEVERITY[alarm.kind] >= SECOND_PRIORITY else 3


def _alarm(alarm: Alarm, latest: Snapshot) -> dict[str, object]:
    until_s = alarm.shelved_until_s
    return {
        "name": alarm.name,
        "kind": alarm.kind,
        "subject": alarm.subject,
        "message": alarm.message,
        "severity": SEVERITY[alarm.kind],
        "priority": _priority(alarm),
        "raised": latest.time_of(alarm.raised_s).timestamp(),
        "acknowledged": alarm.acknowledged,
        "may_shelve": alarm.kind not in OVERPRESSURE,
        "shelved_until": None if until_s is None else latest.time_of(until_s).timestamp(),
    }
