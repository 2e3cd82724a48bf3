"""How much pressure each changed screen had added."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from extruder_gateway.config.line import LineConfig
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import LineState
from extruder_gateway.store.production.reader import ScreenChange
from extruder_gateway.store.production.spell import Spell, pooled
from extruder_gateway.training.production.figures import Figure
from extruder_gateway.training.production.period import ProductRun, ReportPeriod

# In running time on either side. An operator may record a change somewhat late.
BEFORE_S, AFTER_S = 900.0, 1800.0
# Averages out the screw's beat and the noise.
LEVEL_S = 60.0
# Pressure goes with about the square root of the speed, so this moves it by 1.5%.
SAME_SPEED = 0.03
# The alarm also ends at a stop or on the shelf. Only a fall by this share shows a clean screen.
LEAST_RISE = 0.05
CLOGGING = AlarmKind.ScreenClogging.value
UNRECORDED = "Not recorded, but a clog's pressure fell away"


class ChangedScreen(NamedTuple):
    time_ms: int
    run: ProductRun
    note: str
    before: Figure | None
    after: Figure | None
    """With the same product and speed as `before`."""

    @property
    def rise(self) -> Figure | None:
        if self.before is None or self.after is None:
            return None
        estimated = max(self.before.estimated, self.after.estimated)
        return Figure(self.before.value - self.after.value, estimated)


class _Level(NamedTuple):
    bar: Figure
    rpm: float
    job: object


def screen_pressure(line: LineConfig | None) -> str | None:
    """The flow's own, or else the last before the screen, by choice one with a limit."""
    if line is None:
        return None
    if line.flow and line.flow.pressure:
        return line.flow.pressure
    before = [name for name, pressure in line.pressures.items() if not pressure.after_screen]
    limited = [name for name in before if line.pressures[name].alarm_high is not None]
    return next(reversed(limited or before), None)


def screens(period: ReportPeriod) -> list[ChangedScreen]:
    """Those that operators recorded, and those that a clog's end shows."""
    spells, changes = period.spells, period.recorded.screen_changes or []
    places = [bisect_right(spells, change.cycle, key=lambda s: s.first) - 1 for change in changes]
    found = list(_with_levels(period, changes, places))
    running_s = list(accumulate(s.seconds * (s.state is LineState.Running) for s in spells))
    clog_ends = [
        place
        for place, (earlier, spell) in enumerate(pairwise(spells), 1)
        if CLOGGING in earlier.alarms and CLOGGING not in spell.alarms
        if all(abs(running_s[place] - running_s[other]) > BEFORE_S for other in places)
    ]
    unrecorded = [ScreenChange(spells[place].first, UNRECORDED) for place in clog_ends]
    for screen in _with_levels(period, unrecorded, clog_ends):
        if screen.rise and screen.after and screen.rise.value > LEAST_RISE * screen.after.value:
            found.append(screen)
    return sorted(found, key=lambda screen: screen.time_ms)


def _with_levels(
    period: ReportPeriod, changes: Sequence[ScreenChange], places: Sequence[int]
) -> Iterator[ChangedScreen]:
    """`places` says in which spell each change lies."""
    spells, name = period.spells, f"{screen_pressure(period.line)}.Best"
    # No level is taken from beyond another change.
    bounds = [-1, *places, len(spells)]
    for change, earlier, place, later in zip(changes, bounds, places, bounds[2:], strict=False):
        spell = spells[place]
        old = _levels(reversed(spells[earlier + 1 : place]), name, BEFORE_S)
        before = max(old, key=lambda level: level.bar.value, default=None)
        new = [
            level.bar
            for level in _levels(spells[place + 1 : later], name, AFTER_S)
            if before and level.job == before.job
            if abs(level.rpm - before.rpm) <= SAME_SPEED * before.rpm
        ]
        # The middle one of the first three, since a line may still be settling.
        after = sorted(new[:3])[(len(new[:3]) - 1) // 2] if new else None
        time_ms = min(spell.start_ms + 1000 * (change.cycle - spell.first), spell.end_ms)
        run = period.run_at(change.cycle)
        yield ChangedScreen(time_ms, run, change.note, before and before.bar, after)


def _levels(spells: Iterable[Spell], name: str, within_s: float) -> Iterator[_Level]:
    taken: list[Spell] = []
    for spell in spells:
        if within_s <= 0:
            return
        if spell.state is LineState.Running and name in spell.stats:
            within_s -= spell.seconds
            taken.append(spell)
            if level := _level(taken, name):
                taken = []
                yield level


def _level(spells: Sequence[Spell], name: str) -> _Level | None:
    bar, rpm = pooled(spells, name), pooled(spells, SCREW_SPEED)
    if bar is None or rpm is None or bar.extent < LEVEL_S:
        return None
    return _Level(Figure(bar.mean, bar.estimated), rpm.mean, spells[0].job)
