"""Stored records as operators read them: in plain words and the plant's units."""

import re
from collections.abc import Iterator, Sequence

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.action_table import ACTIONS
from extruder_gateway.control.parameters import Parameter, ParameterKind
from extruder_gateway.core.product.sensor import ProductSensor
from extruder_gateway.core.wording import HEALTH_WORDS, alarm_title
from extruder_gateway.store.entries import AlarmEntry, AuditEntry, SampleEntry, to_ms
from extruder_gateway.store.record_reader import StoredSample
from extruder_gateway.web.alarm_view import reason_of

ACTION_TITLES = {name: action.title for name, action in ACTIONS.items()} | {
    "Reload": "Config reloaded",
    "RefuseReload": "Reload refused",
    "ChangeSetting": "Setting changed",
    "ActivateModel": "Model activated",
    "LoadModel": "Model loaded",
}
# The others change nothing on the line.
MARKED_ACTIONS = [name for name in ACTIONS if name not in ("Acknowledge", "Shelve")]
_HEALTH_BY_NAME = {health.name: words for health, words in HEALTH_WORDS.items()}

Row = dict[str, object]


def alarm_row(entry: AlarmEntry, units: Units) -> Row:
    subject = entry.alarm.partition(":")[2]
    return {
        "time": seconds_of(entry),
        "about": subject,
        "alarm": entry.alarm,
        "title": alarm_title(entry.alarm),
        "change": entry.change,
        "reason": reason_of(subject, entry.message, units),
    }


def audit_row(entry: AuditEntry, units: Units) -> Row:
    given = _given(entry)
    texts = {parameter.name: text for parameter, text in given}
    states = [entry.old, entry.new]
    if "pressure" in texts:
        states = [_HEALTH_BY_NAME.get(state, state) for state in states]
    elif entry.action.startswith(("Enter", "Undo")):
        states = list(map(units.text, states))
    words = (_in_words(parameter, text, units) for parameter, text in given)
    entered = ", ".join(filter(None, words))
    return {
        "time": seconds_of(entry),
        "about": texts.get("pressure") or texts.get("alarm", "").partition(":")[2],
        "user": entry.user,
        "action": entry.action,
        "title": ACTION_TITLES.get(entry.action, entry.action),
        "entered": entered if entry.action in ACTIONS else entry.parameters.removeprefix("model="),
        "old": states[0],
        "new": states[1],
        "note": entry.note,
    }


def sample_rows(
    stored: Sequence[StoredSample], sensor: ProductSensor | None, units: Units
) -> Iterator[Row]:
    throughput = units.of("kg/h")
    for number, entry, is_superseded in stored:
        sample = entry.sample
        counts = sensor is not None and not is_superseded and sensor.counts(number, sample.material)
        yield {
            "time": seconds_of(entry),
            "about": "throughput",
            "user": entry.user,
            "material": sample.material,
            "weighed": throughput.shown(sample.mass_flow_kg_h),
            "estimated": throughput.shown(sample.estimate_kg_h),
            "error_percent": sample.error_percent,
            "counts": "No, undone" if entry.undone else "Yes" if counts else "No, dropped",
        }


def mark_of(entry: AuditEntry) -> Row | None:
    """For the trend, which anyone may see, so it has no name and no note."""
    if entry.action not in MARKED_ACTIONS:
        return None
    names = [text for parameter, text in _given(entry) if parameter.kind is ParameterKind.TEXT]
    return {"time": seconds_of(entry), "title": ": ".join([ACTION_TITLES[entry.action], *names])}


def seconds_of(entry: AlarmEntry | AuditEntry | SampleEntry) -> float:
    """The same before and after it is stored."""
    return to_ms(entry.time) / 1000


def _given(entry: AuditEntry) -> list[tuple[Parameter, str]]:
    parameters = ACTIONS[entry.action].parameters if entry.action in ACTIONS else ()
    pattern = " ".join(f"{parameter.name}=(.*)" for parameter in parameters)
    found = re.fullmatch(pattern, entry.parameters, re.DOTALL)
    return list(zip(parameters, found.groups(), strict=True)) if found else []


def _in_words(parameter: Parameter, text: str, units: Units) -> str:
    """Nothing for what was left as it was preset."""
    if text == str(parameter.default):
        return ""
    if parameter.kind is ParameterKind.FLAG:
        return parameter.label.lower()
    if parameter.kind is ParameterKind.TEXT:
        return alarm_title(text) if parameter.name == "alarm" else text
    to = units.of(parameter.unit)
    return f"{parameter.label}: {to.shown(float(text)):g} {to.unit}"
