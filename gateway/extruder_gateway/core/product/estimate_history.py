"""What we estimated over the last hours, so that a sample meets the estimate of its own time."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from extruder_gateway.core.actions import RefusedError
from extruder_gateway.core.product.melt import Melt, SampleUsability

# Finer than anyone notes the time of a sample.
STRETCH_S = 5.0
KEPT_S = 2 * 3600.0
# A sample over which the estimate moved by more is no steady run.
STEADY_SPREAD = 0.04
# Usability that flickers makes short stretches.
MOST_STRETCHES = round(2 * KEPT_S / STRETCH_S)
# How many numbers a past stretch has, and which of them is its end.
_WIDTH, _END = 9, 1


@dataclass(slots=True)
class Estimates:
    start_s: float
    end_s: float
    melt: Melt
    """The first of the stretch."""
    cycles: int
    kg_h: float
    line_speed_m_min: float
    outer_mm: float
    """These three are sums over the cycles, uncorrected."""


@dataclass(frozen=True, slots=True)
class Recalled:
    melt: Melt
    """With the means over the time asked for."""
    line_speed_m_min: float
    outer_mm: float | None


class EstimateHistory:
    """Past stretches are kept as bare numbers. As objects they would take 1.5 MB for each line."""

    def __init__(self) -> None:
        self._latest: Estimates | None = None
        self._numbers = array("d")
        self._kinds: list[Melt] = []
        """The melt of each past stretch without its numbers, so that neighbours can share one."""

    def record(
        self,
        now_s: float,
        elapsed_s: float,
        melt: Melt,
        kg_h: float,
        line_speed_m_min: float = 0.0,
        outer_mm: float = math.nan,
    ) -> None:
        last = self._latest
        if (
            last is not None
            and now_s - last.start_s <= STRETCH_S
            and last.melt.usability is melt.usability
            and last.melt.material == melt.material
        ):
            last.end_s = now_s
            last.cycles += 1
            last.kg_h += kg_h
            last.line_speed_m_min += line_speed_m_min
            last.outer_mm += outer_mm
            return
        if last is not None:
            self._keep(last)
        self._latest = Estimates(
            now_s - elapsed_s, now_s, melt, 1, kg_h, line_speed_m_min, outer_mm
        )
        kinds, numbers = self._kinds, self._numbers
        while kinds and (len(kinds) >= MOST_STRETCHES or now_s - numbers[_END] > KEPT_S):
            del kinds[0], numbers[:_WIDTH]

    def recall(self, end_s: float, duration_s: float) -> Recalled:
        # An operator's "now" lies up to a cycle after the last one.
        duration_s = max(duration_s, STRETCH_S)
        start_s = end_s - duration_s
        found = [s for s in self._stretches() if s.end_s > start_s and s.start_s < end_s]
        seen_s = sum(min(s.end_s, end_s) - max(s.start_s, start_s) for s in found)
        if seen_s < duration_s / 3:
            raise RefusedError(
                "There is no estimate from that time to compare with. Estimates are kept for "
                f"{KEPT_S / 3600:.0f} hours, until a restart or reload. Take a new sample."
            )
        melt = max((s.melt for s in found), key=lambda melt: melt.usability)
        if melt.usability is SampleUsability.NOTHING:
            raise RefusedError(f"That sample cannot be used: at the time, {melt.reason}.")
        if any(s.melt.material != melt.material for s in found):
            raise RefusedError("That sample cannot be used: the material changed during it.")

        weights = [s.cycles for s in found]
        flows = [s.kg_h / s.cycles for s in found]
        kg_h = fmean(flows, weights)
        if kg_h <= 0:
            raise RefusedError("That sample cannot be used: the model gave no flow at the time.")
        steady = max(flows) - min(flows) <= STEADY_SPREAD * kg_h
        mean = melt._replace(
            usability=melt.usability if steady else SampleUsability.CORRECTION,
            kg_h=kg_h,
            speed_rpm=fmean((s.melt.speed_rpm for s in found), weights),
            temperature_c=_mean([s.melt.temperature_c for s in found]),
            pressure_bar=_mean([s.melt.pressure_bar for s in found]),
        )
        outer_mm = _mean([None if math.isnan(s.outer_mm) else s.outer_mm / s.cycles for s in found])
        return Recalled(mean, sum(s.line_speed_m_min for s in found) / sum(weights), outer_mm)

    def _keep(self, stretch: Estimates) -> None:
        melt, kinds = stretch.melt, self._kinds
        kind = Melt(melt.status, melt.reason, melt.usability, material=melt.material, die=melt.die)
        kinds.append(kinds[-1] if kinds and kinds[-1] == kind else kind)
        sums = stretch.cycles, stretch.kg_h, stretch.line_speed_m_min, stretch.outer_mm
        levels = melt.speed_rpm, melt.temperature_c, melt.pressure_bar
        self._numbers.extend((stretch.start_s, stretch.end_s, *sums))
        self._numbers.extend(math.nan if level is None else level for level in levels)

    def _stretches(self) -> Iterator[Estimates]:
        for index, kind in enumerate(self._kinds):
            row = self._numbers[index * _WIDTH : (index + 1) * _WIDTH]
            start_s, end_s, cycles, kg_h, line_speed_m_min, outer_mm, speed_rpm, *optional = row
            temperature_c, pressure_bar = (None if math.isnan(x) else x for x in optional)
            melt = kind._replace(
                speed_rpm=speed_rpm, temperature_c=temperature_c, pressure_bar=pressure_bar
            )
            yield Estimates(start_s, end_s, melt, int(cycles), kg_h, line_speed_m_min, outer_mm)
        if self._latest is not None:
            yield self._latest


def _mean(values: list[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return fmean(present) if present else None
