"""A shift: what happens on the line, and what happens to the gateway meanwhile."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import yaml

from extruder_gateway.core import actions
from extruder_sim.scenario import Scenario
from testbed.campaign.plants import Plant


class Story(StrEnum):
    """What a shift is sure to contain. The rest of it is left to chance."""

    HEALTHY = "healthy"
    ONE_FAILED = "one-failed"
    UNTRAINED_HEAD = "untrained-head"
    DEAD_P4 = "dead-p4"
    ANYTHING = "anything"
    HIDDEN = "hidden"
    """A transducer with a limit reads low, and then a severe upset comes."""


class Gap(NamedTuple):
    at_s: int
    duration_s: int

    @property
    def seconds(self) -> slice:
        return slice(self.at_s, self.at_s + self.duration_s)

    def __str__(self) -> str:
        return f"{self.at_s}+{self.duration_s}"


class TimedAction(NamedTuple):
    at_s: int
    action: actions.Action
    mistaken: bool = False

    def __str__(self) -> str:
        return f"{self.action}@{self.at_s}{' by mistake' * self.mistaken}"


@dataclass(frozen=True)
class Shift:
    seed: int
    story: Story
    plant: Plant
    trained: bool
    scenario: Scenario
    lost_samples: list[tuple[Gap, tuple[str, ...]]] = field(default_factory=list)
    outages: list[Gap] = field(default_factory=list)
    restarts: list[Gap] = field(default_factory=list)
    actions: list[TimedAction] = field(default_factory=list)
    acknowledge_every_s: int | None = None

    @property
    def model(self) -> str:
        return self.plant.training if self.trained else "none"

    @property
    def troubled(self) -> set[str]:
        """The signals with a fault, or taken out of service."""
        marked = [
            a.action for a in self.actions if isinstance(a.action, actions.TransducerServiceSet)
        ]
        return {fault.signal for fault in self.scenario.faults} | {e.pressure for e in marked}

    def summary(self) -> str:
        plant, scenario = self.plant, self.scenario
        faults = [f"{fault.signal}:{_episode(fault)}" for fault in scenario.faults]
        return (
            f"{self.seed} {plant.layout} model={self.model} tags={plant.tag_style} "
            f"faults=[{' '.join(faults)}] events=[{' '.join(map(_episode, scenario.events))}]"
        )

    def as_file(self) -> str:
        """A scenario file, with the gateway's side in comments."""
        side = {
            "story": self.story.value,
            "plant": self.plant.name,
            "pressures": list(self.plant.pressures),
            "limits_bar": self.plant.limits_bar,
            "model": self.model,
            "lost_samples": [f"{gap} {' '.join(names)}" for gap, names in self.lost_samples],
            "plc_outages": [str(gap) for gap in self.outages],
            "restarts": [str(gap) for gap in self.restarts],
            "actions": [str(action) for action in self.actions],
            "acknowledge_every_s": self.acknowledge_every_s,
        }
        scenario = self.scenario.model_dump(mode="json", exclude_defaults=True)
        comments = [f"Shift {self.seed}. The gateway's side, with gaps as start+length in seconds:"]
        comments += _yaml(side).splitlines()
        return "".join(f"# {line}\n" for line in comments) + _yaml(scenario)


def _yaml(document: dict) -> str:
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=96)


def _episode(episode) -> str:
    size = "" if episode.size is None else f"({episode.size:g})"
    lasting = f"+{episode.duration_s:g}" if episode.duration_s else ""
    return f"{episode.kind}{size}@{episode.at_s:g}{lasting}"
