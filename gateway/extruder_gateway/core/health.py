"""The one table that turns evidence of a fault into a sensor's health."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import Health

# A sensor returns after this long in which what failed is seen to work.
PROBATION_S = 60.0
# A sensor keeps failing at its third brief fault in a shift or so.
BRIEF_FAULT_S, RELAPSE_MEMORY_S, TOO_MANY_RELAPSES = 900.0, 8 * 3600.0, 2.2


class Fault(StrEnum):
    OUT_OF_SERVICE = auto()
    OFF_SCALE = auto()
    IMPOSSIBLE = auto()
    GLITCH = auto()
    PINNED = auto()
    COLLAPSED = auto()
    FROZEN = auto()
    CONTRADICTED = auto()
    SHUNT = auto()
    UNEXPLAINED_COLLAPSE = auto()
    NEVER_MOVED = auto()
    SPIKES = auto()
    AT_ODDS = auto()
    LOST_BEAT = auto()
    UNRESPONSIVE = auto()
    HIGH_AT_STANDSTILL = auto()
    DROPOUTS = auto()
    ERRATIC = auto()
    UNCONFIRMED = auto()


class Trust(Enum):
    """What the reading is still good for."""

    FULL = auto()
    WITHHELD = auto()
    """It would show an overpressure, but nothing learns from it or rests on it."""
    COMPARED = auto()
    """It is still held against the others, since one of them may be the wrong one."""
    NONE = auto()
    """It may hide an overpressure."""


class Rule(NamedTuple):
    health: Health
    trust: Trust = Trust.NONE
    probation_s: float | None = PROBATION_S
    """None for a fault that ends with its evidence."""
    cured_by_zeroing: bool = False
    may_read_high: bool = False
    """So an estimate must not carry on from the last reading."""
    stuck: bool = False
    """A reading above the estimate is no climb, until the transducer is seen to work again."""
    says_nothing: bool = False
    """Even a reading over the limit, which is shown and alarms, is then marked Uncertain."""
    only_a_doubt: bool = False
    """Training keeps its rows."""


# Of several faults, the first here gives the health and the reason.
RULES = {
    Fault.OUT_OF_SERVICE: Rule(Health.CheckFunction, probation_s=None, says_nothing=True),
    Fault.OFF_SCALE: Rule(Health.OffSpec, Trust.WITHHELD, probation_s=None),
    Fault.IMPOSSIBLE: Rule(Health.Failure),
    Fault.GLITCH: Rule(Health.Failure, Trust.WITHHELD, probation_s=None),
    Fault.PINNED: Rule(Health.Failure, may_read_high=True, stuck=True),
    Fault.COLLAPSED: Rule(Health.Failure),
    Fault.FROZEN: Rule(Health.Failure, may_read_high=True, stuck=True, says_nothing=True),
    Fault.CONTRADICTED: Rule(Health.Failure, probation_s=None),
    Fault.SHUNT: Rule(Health.OffSpec, Trust.WITHHELD, cured_by_zeroing=True, may_read_high=True),
    Fault.UNEXPLAINED_COLLAPSE: Rule(Health.OffSpec, probation_s=None),
    Fault.NEVER_MOVED: Rule(Health.OffSpec, probation_s=0.0),
    # Training mends spikes one by one.
    Fault.SPIKES: Rule(
        Health.OffSpec, Trust.WITHHELD, probation_s=None, may_read_high=True, only_a_doubt=True
    ),
    Fault.AT_ODDS: Rule(Health.OffSpec, Trust.COMPARED, cured_by_zeroing=True, may_read_high=True),
    # A healthy transducer on a real line loses its beat for minutes when a surge dies down.
    Fault.LOST_BEAT: Rule(Health.OffSpec, cured_by_zeroing=True, only_a_doubt=True),
    Fault.UNRESPONSIVE: Rule(Health.OffSpec),
    Fault.HIGH_AT_STANDSTILL: Rule(Health.OffSpec, cured_by_zeroing=True),
    Fault.DROPOUTS: Rule(Health.OffSpec, Trust.FULL, probation_s=None),
    Fault.ERRATIC: Rule(Health.OffSpec, Trust.FULL, probation_s=RELAPSE_MEMORY_S),
    Fault.UNCONFIRMED: Rule(Health.Normal, Trust.WITHHELD, probation_s=None, only_a_doubt=True),
}


class Evidence(NamedTuple):
    fault: Fault
    reason: str | None
    """For a technician. None says that what this fault would break is seen to work."""
    began_s_ago: float = 0.0
    """The readings since then were wrong already."""


def works(fault: Fault) -> Evidence:
    return Evidence(fault, None)


UNCONFIRMED = Evidence(Fault.UNCONFIRMED, "")
"""A reading that may be the start of a fault."""
ERRATIC = "Keeps failing and coming back. Check the connector and the cable, or replace it."


@dataclass(slots=True)
class Symptom:
    reason: str
    began_s: float = 0.0
    working_s: float | None = None


@dataclass(slots=True)
class Diagnosis:
    """Each fault clears by its own evidence, so a passing one never clears a lasting one."""

    found: dict[Fault, Symptom] = field(default_factory=dict)
    relapses: float = 0.0
    relapsed_s: float = 0.0

    def weigh(self, evidence: Iterable[Evidence], now_s: float, step_s: float) -> None:
        """Takes all of one cycle's evidence."""
        found, seen, working = self.found, set(), {Fault.ERRATIC}
        for fault, reason, began_s_ago in evidence:
            if reason is None:
                working.add(fault)
            else:
                seen.add(fault)
                # The first reason stays, so that the text does not change with every reading.
                found.setdefault(fault, Symptom(reason, now_s - began_s_ago)).working_s = None
        for fault in [fault for fault in found if fault not in seen]:
            symptom, probation_s = found[fault], RULES[fault].probation_s
            symptom.working_s = held(symptom.working_s, fault in working, step_s)
            if probation_s is None or lasted(symptom.working_s, probation_s):
                del found[fault]
                if probation_s and now_s - symptom.began_s < BRIEF_FAULT_S:
                    self._count_relapse(now_s)

    def zeroed(self) -> None:
        self.found = {f: was for f, was in self.found.items() if not RULES[f].cured_by_zeroing}

    def worst(self) -> Fault | None:
        return next(fault for fault in RULES if fault in self.found) if self.found else None

    def trust(self) -> Trust:
        if not self.found:
            return Trust.FULL
        trusts = {RULES[fault].trust for fault in self.found}
        return next(
            t for t in (Trust.NONE, Trust.WITHHELD, Trust.COMPARED, Trust.FULL) if t in trusts
        )

    def began_s(self) -> float | None:
        """When the readings stopped being fully trusted."""
        times = (was.began_s for f, was in self.found.items() if RULES[f].trust is not Trust.FULL)
        return min(times, default=None)

    def verdict(self) -> tuple[Health, str]:
        fault = self.worst()
        if fault is None:
            return Health.Normal, ""
        symptom = self.found[fault]
        if symptom.working_s is None or fault is Fault.ERRATIC:
            return RULES[fault].health, symptom.reason
        words = f"Seems to work again; watching it. Before that: {symptom.reason}"
        return RULES[fault].health, words

    def _count_relapse(self, now_s: float) -> None:
        kept = math.exp(-max(now_s - self.relapsed_s, 0.0) / RELAPSE_MEMORY_S)
        # Faults that end together are one relapse.
        self.relapses = kept * self.relapses + (now_s - self.relapsed_s > PROBATION_S)
        self.relapsed_s = now_s
        if self.relapses > TOO_MANY_RELAPSES or Fault.ERRATIC in self.found:
            self.found[Fault.ERRATIC] = Symptom(ERRATIC, now_s)
