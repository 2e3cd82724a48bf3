"""A shift over time, for finding out why it failed."""

from collections.abc import Iterator

from extruder_gateway.core.values import Health, LineState, Source
from testbed.campaign.playing import Played

_INPUT_LABELS = {
    "screw_speed": "rpm",
    "motor_current": "A",
    "mandrel_turns": "turns",
    "melt_temperature": "°C",
}


def trace(played: Played, from_s: int, to_s: int | None, every_s: int) -> Iterator[str]:
    """A row every so often, and one whenever a state, health, source or alarm changes."""
    shift, before, told = played.shift, None, {}
    yield shift.summary()
    yield f"limits {shift.plant.limits_bar}"
    yield "Inputs are true/read. Pressures are true/read/Best±Uncertainty, then Source and Health."
    for now_s in range(len(played.rows))[from_s:to_s]:
        yield from (f"      > {action}" for action in shift.actions if action.at_s == now_s - 1)
        row = played.rows[now_s]
        values = {name: row[column].value for name, column in played.columns.items()} if row else {}
        alarms = [name for name, active in played.alarms.items() if active[now_s]]
        labels = {name: _labels(values, name) for name in shift.plant.pressures} if row else {}
        now = values.get("State"), labels, alarms
        if now == before and (now_s - from_s) % every_s:
            continue
        before = now
        cells = [f"{now_s:5} {LineState(values['State']).name if row else 'DOWN':8}"]
        cells += [f"{_pair(played, n, now_s)} {_INPUT_LABELS[n]}" for n in shift.plant.inputs]
        for name in shift.plant.pressures:
            best, doubt = (_number(values.get(f"{name}.{o}")) for o in ("Best", "Uncertainty"))
            cells.append(f"| {name} {_pair(played, name, now_s)}/{best}±{doubt}")
            cells.append(labels.get(name, ""))
        yield " ".join([*cells, "|", *alarms])
        for name in labels:
            if (reason := values[f"{name}.Reason"]) != told.get(name) and reason:
                yield f"      {name}: {reason}"
            told[name] = reason


def _labels(values: dict, pressure: str) -> str:
    source, health = values[f"{pressure}.Source"], values[f"{pressure}.Health"]
    return f"{Source(source).name[0]} {'-' if health is None else Health(health).name}"


def _pair(played: Played, signal: str, now_s: int) -> str:
    return f"{_number(played.true[signal][now_s])}/{_number(played.readings[signal][now_s])}"


def _number(value: float | None) -> str:
    if value is None or value != value:
        return "-"
    return (
        f"{value:.0f}"
        if abs(value) >= 100
        else f"{value:.3g}"
        if abs(value) >= 1
        else f"{value:.1f}"
    )
