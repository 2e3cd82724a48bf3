"""A new mandrel entry that no pressure follows is wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.health import Evidence, Fault
from extruder_gateway.core.pressure.baseline import Baseline
from extruder_gateway.core.pressure.load import Load
from extruder_gateway.core.timing import followed

# An entry that should move the pressures by this share is wrong if they go less than this part of
# the way in this time.
EFFECT, FOLLOWED, ANSWERED_S = 0.03, 0.3, 20.0
SMOOTHING_S, AS_TRAINED = 6.0, 0.25


@dataclass(slots=True)
class Mandrel:
    """It is set by hand and seldom moves, so a failed entry's last value still holds."""

    first_turns: float | None = None
    agreed_turns: float | None = None
    """The last setting that the pressures bore out."""
    entered_s: float = 0.0
    """How long the entry has differed from that."""
    moves: dict[str, float] = field(default_factory=dict)
    """Each pressure's smoothed reading, and its reading before, over the agreed baseline."""
    before: dict[str, float] = field(default_factory=dict)
    last: Mapping[str, float] = field(default_factory=dict)
    """The readings just before the entry."""

    def step(
        self,
        entered: float | None,
        baseline: Baseline,
        speed_rpm: float | None,
        readings: Mapping[str, float],
        load: Load,
        step_s: float,
    ) -> Evidence | None:
        """`speed_rpm` is None unless the line is producing."""
        agreed = self.agreed_turns
        if entered is None or entered == agreed:
            self.entered_s, self.last = 0.0, readings
            return None
        self.first_turns = entered if self.first_turns is None else self.first_turns
        effects = {}
        if agreed is not None and speed_rpm is not None:
            old, new = baseline.at(speed_rpm, agreed), baseline.at(speed_rpm, entered)
            if not self.entered_s:
                self.before = {n: load.expected[n] / new[n] for n in load.shares}
                self.moves = {}
            for name in self.before.keys() & readings.keys():
                move = readings[name] / old[name] - self.before[name]
                was = self.moves.get(name, move)
                self.moves[name] = followed(was, move, step_s, SMOOTHING_S)
                effects[name] = new[name] / old[name] - 1
        self.entered_s += step_s or 1e-3
        due = sum(effect**2 for effect in effects.values())
        # Far from its trained pressures, a line answers the mandrel in its own way.
        as_trained = all(abs(ratio - 1) < AS_TRAINED for ratio in self.before.values())
        if as_trained and due > EFFECT**2 * len(effects):
            if self.entered_s < ANSWERED_S:
                return None
            # The usual readings hold a move made before the entry, and the last ones a slow drift.
            since_usual = sum(self.moves[name] * effect for name, effect in effects.items())
            drift = sum(
                (self.last[name] / old[name] - self.before[name]) * effect
                for name, effect in effects.items()
                if name in self.last
            )
            if max(since_usual, since_usual - drift) < FOLLOWED * due:
                reason = f"Went from {agreed:g} to {entered:g} turns, and no pressure followed."
                return Evidence(Fault.CONTRADICTED, f"{reason} Check the entry.")
        self.agreed_turns, self.entered_s = entered, 0.0
        return None
