"""Could a missed overpressure have been seen? Searches for a safe shift with the same readings."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares, lsq_linear

from extruder_sim.scenario import Scenario
from testbed.campaign.cache import Simulated, simulate
from testbed.campaign.freedoms import Freedom, further_freedoms, own_freedoms
from testbed.campaign.likeness import MINUTE_S, Difference, Likeness, unrounded
from testbed.campaign.shifts import Shift

_MELT = "melt_temperature"
# No new fit starts after so many simulated seconds. Unlike a clock, this finds the same each time.
_BUDGET_S = 60_000
_MOST_STEPS = 8
_FIT_WINDOW_S = 20
# The fit aims at this share of the limit, where each 1% more costs as much as five wobbles.
_AIM = 0.995
_OVER_WEIGHT = 500
# A slight pull towards the missed shift settles the freedoms that make no difference.
_PULL = 0.1
# Freedoms are fitted on a scale from 1 to 2, since scipy's steps are relative.
_STEP = 0.005


@dataclass(frozen=True)
class Twin:
    """The closest shift found. It ends where the comparison does."""

    shift: Shift
    fitted: dict[str, float]
    peak_share: float
    """The highest true pressure, over its limit."""
    differences: list[Difference]
    whole_miss: "Twin | None" = None
    """The closest for all of the miss, where only its first minute has a twin."""

    @property
    def safe(self) -> bool:
        return self.peak_share < 1

    @property
    def tells(self) -> list[str]:
        return [each.tag for each in self.differences if each.excess > 1]

    @property
    def same(self) -> bool:
        return self.safe and not self.tells

    @property
    def invisible(self) -> bool:
        return self.same and self.whole_miss is None

    def __str__(self) -> str:
        if self.whole_miss:
            return f"the same for its first minute, then {self.whole_miss}"
        peak = f"peaks at {self.peak_share:.1%} of a limit"
        if self.same:
            return f"INVISIBLE: a twin {peak}"
        told = [f"{each.tag} {each.words}" for each in self.differences if each.excess > 1]
        if not self.safe:
            return "; ".join([f"no safe twin: the closest {peak}", *told])
        verdict = "melt temperature is the only tell" if self.tells == [_MELT] else "differs"
        return f"{verdict}: {'; '.join(told)}"

    def as_file(self) -> str:
        lines = [f"Twin ({self})", *(f"  {name}: {x:.3f}" for name, x in self.fitted.items())]
        return "".join(f"# {line}\n" for line in lines) + self.shift.as_file()


def safe_twin(shift: Shift, pressure: str, from_s: int, until_s: int) -> Twin:
    """Tries the miss's first minute, and all of it only if that minute has a twin."""
    first_s = min(from_s + MINUTE_S, until_s)
    first = _Search(shift, pressure, first_s).closest()
    if first_s == until_s or not first.same:
        return first
    whole = _Search(shift, pressure, until_s).closest()
    return whole if whole.same else replace(first, whole_miss=whole)


class _Search:
    def __init__(self, shift: Shift, pressure: str, until_s: int) -> None:
        self.shift, self.until_s, self.spent_s = shift, until_s, 0
        self.missed = shift.scenario.model_copy(update={"duration_s": until_s})
        self.likeness = Likeness(shift.plant, self.missed)
        # Rounding has no slope to follow, so it is left out of the fit. The verdict has it.
        self.target = simulate(unrounded(self.missed)).readings
        self.own = own_freedoms(shift, pressure, until_s)
        self.further = further_freedoms(shift, pressure, until_s)

    def closest(self) -> Twin:
        twins = []
        for freedoms, start in self.by_promise():
            twins.append(self.fit(freedoms, start))
            if twins[-1].same or self.spent_s > _BUDGET_S:
                break
        best = min(twins, key=lambda twin: (not twin.safe, twin.differences[0].excess))
        if _MELT not in best.tells or best.tells == [_MELT]:
            return best
        # The fit may have given up other tags for the melt temperature's sake.
        freedoms = [each for each in self.own + self.further if each.name in best.fitted]
        without = self.fit(freedoms, _scaled(freedoms, list(best.fitted.values())), ignored=_MELT)
        return without if without.safe and without.tells in ([], [_MELT]) else best

    def by_promise(self) -> list[tuple[list[Freedom], np.ndarray]]:
        """Each choice of freedoms with a first guess, best first, by the missed shift's slopes."""
        every = self.own + self.further
        origin = _origin(every)
        misfit = self.misfit(origin[: len(self.own)], self.own)[: -len(self.own)]
        slopes = [
            (self.misfit(np.array([x + step]), [freedom])[:-1] - misfit) / step
            for freedom, x in zip(every, origin, strict=True)
            for step in [0.05 if x < 1.5 else -0.05]
        ]
        own, choices = list(range(len(self.own))), []
        for chosen in [own, *([*own, index] for index in range(len(own), len(every)))]:
            matrix = np.vstack([np.transpose(slopes)[:, chosen], _PULL * np.eye(len(chosen))])
            x = origin[chosen]
            linear = lsq_linear(matrix, -np.pad(misfit, (0, len(x))), (1 - x, 2 - x), "bvls")
            # A further event has to earn its place.
            cost = linear.cost * (0.8 if chosen is own else 1)
            choices.append((cost, [every[index] for index in chosen], x + linear.x))
        return [choice[1:] for choice in sorted(choices, key=lambda choice: choice[0])]

    def fit(self, freedoms: list[Freedom], start: np.ndarray, ignored: str = "") -> Twin:
        affordable = _BUDGET_S // (self.until_s * (len(freedoms) + 1))
        x = least_squares(
            self.misfit,
            np.clip(start, 1, 2),
            bounds=(1, 2),
            diff_step=_STEP,
            ftol=0.02,
            max_nfev=min(max(affordable, 3), _MOST_STEPS),
            args=(freedoms, ignored),
        ).x
        scenario = self.scenario(x, freedoms)
        run = simulate(scenario)
        return Twin(
            replace(self.shift, scenario=scenario),
            _values(x, freedoms),
            float(self.peak_shares(run).max()),
            self.likeness.differences(run),
        )

    def misfit(self, x: np.ndarray, freedoms: list[Freedom], ignored: str = "") -> np.ndarray:
        self.spent_s += self.until_s
        run = simulate(unrounded(self.scenario(x, freedoms)))
        starts_s = np.arange(0, self.until_s, _FIT_WINDOW_S)
        apart = [
            np.add.reduceat(np.nan_to_num(run.readings[tag] - self.target[tag]), starts_s) / wobble
            for tag, wobble in self.likeness.wobbles.items()
            if tag != ignored
        ]
        levels = np.concatenate(apart) / _FIT_WINDOW_S / np.sqrt(len(starts_s))
        over = _OVER_WEIGHT * np.maximum(self.peak_shares(run) - _AIM, 0)
        return np.concatenate([levels, over, _PULL * (x - _origin(freedoms))])

    def scenario(self, x: np.ndarray, freedoms: list[Freedom]) -> Scenario:
        dumped = self.missed.model_dump()
        for freedom, value in zip(freedoms, _values(x, freedoms).values(), strict=True):
            freedom.apply(dumped, value)
        return Scenario.model_validate(dumped)

    def peak_shares(self, run: Simulated) -> np.ndarray:
        limits_bar = self.shift.plant.limits_bar
        return np.array([run.true[name].max() / bar for name, bar in limits_bar.items()])


def _scaled(freedoms: list[Freedom], values: list[float]) -> np.ndarray:
    pairs = zip(freedoms, values, strict=True)
    return np.array([1 + (value - each.low) / (each.high - each.low) for each, value in pairs])


def _origin(freedoms: list[Freedom]) -> np.ndarray:
    return _scaled(freedoms, [each.missed for each in freedoms])


def _values(x: np.ndarray, freedoms: list[Freedom]) -> dict[str, float]:
    pairs = zip(freedoms, x.tolist(), strict=True)
    return {each.name: each.low + (at - 1) * (each.high - each.low) for each, at in pairs}
