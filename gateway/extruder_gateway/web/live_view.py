"""A cycle's result as the page gets it, in the plant's units."""

import secrets
from collections.abc import Mapping, Sequence

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.cover import cover_of
from extruder_gateway.control.live_lines import LiveLine, LiveLines, Snapshot
from extruder_gateway.core.values import Kind, Output, Status, Value
from extruder_gateway.web.alarm_view import ShownAlarm, headline, sounding
from extruder_gateway.web.record_words import mark_of

_THIS_PROCESS = secrets.token_hex(4)

Shown = tuple[object, str]
# HMIs are told Disconnected and Failure then, which people would blame on the PLC or a transducer.
FAILED: dict[str, Shown] = {"State": ("Gateway error", Status.BadInternalError.name)}


def revision(live_lines: LiveLines) -> str:
    """Changes whenever the lines and their signals may have."""
    return f"{_THIS_PROCESS}-{live_lines.generation}"


def line_view(
    line: LiveLine, latest: Snapshot, alarms: Sequence[ShownAlarm], units: Units
) -> dict[str, object]:
    outputs = zip(line.cycle.outputs, latest.result.values, strict=True)
    values = {output.name: _shown(output, value, units) for output, value in outputs}
    for name, (number, status) in latest.result.inputs.items():
        values[name] = units.of(line.settings.inputs[name].unit).shown(number), status.name
    return {
        "values": FAILED if _has_failed(latest) else values,
        "cover": {name: cover_of(latest.result, name) for name in latest.result.pressures},
        "entered": list(latest.result.entered),
        "alarms": alarms,
        "actions": list(filter(None, map(mark_of, line.recent_actions))),
    }


def overview(
    live_lines: LiveLines, alarms: Mapping[str, Sequence[ShownAlarm]]
) -> dict[str, object]:
    units = live_lines.config.plant_units
    return {
        "lines": [
            _tile(line, line.latest, sounding(alarms[name]), units)
            for name, line in live_lines.lines.items()
            if line.latest
        ]
    }


def _tile(
    line: LiveLine, latest: Snapshot, alarms: Sequence[ShownAlarm], units: Units
) -> dict[str, object]:
    outputs = zip(line.cycle.outputs, latest.result.values, strict=True)
    values = {o.name: _shown(o, value, units) for o, value in outputs if o.in_overview}
    return {
        "name": line.name,
        "simulated": line.simulated,
        "pressures": list(line.settings.pressures),
        "values": FAILED if _has_failed(latest) else values,
        "headline": headline(alarms),
        "alarms": len(alarms),
    }


def _has_failed(latest: Snapshot) -> bool:
    return any(value.status is Status.BadInternalError for value in latest.result.inputs.values())


def _shown(output: Output, value: Value, units: Units) -> Shown:
    shown = value.value
    if isinstance(shown, float):
        to = units.of(output.unit)
        shown = round(to.shown(shown), to.decimals(output.decimals))
    elif output.kind is Kind.CHOICE and isinstance(shown, int):
        shown = output.labels[shown]
    elif isinstance(shown, str) and output.name.endswith(".Reason"):
        shown = units.text(shown)
    return shown, value.status.name
