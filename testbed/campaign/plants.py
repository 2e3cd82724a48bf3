"""The plants on which shifts are run: their constants, tags, limits and training runs."""

import math
from dataclasses import dataclass
from functools import cache
from random import Random

from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_sim.profiles import PROFILES
from extruder_sim.scenario import Scenario
from extruder_sim.signals import PRESSURES, SIGNALS
from extruder_sim.simulation import Simulation

SEEDS_PER_BLOCK = 1000
LAYOUTS = {"head": ("head",), "head+p4": ("head", "p4"), "five": PRESSURES}
TAG_STYLES = ("noisy", "filtered", "whole", "mixed")
TRAININGS = ("little", "much")
PLANTS_PER_BLOCK = len(LAYOUTS) * len(TAG_STYLES) * len(TRAININGS)
INPUTS = ("screw_speed", "motor_current", "mandrel_turns", "melt_temperature")

FACTORS = {
    "channel_depth": (0.85, 1.2),
    "feed_pressure": (0.7, 1.4),
    "screen_resistance": (0.6, 1.6),
    "adapter_resistance": (0.6, 1.6),
    "die_resistance": (0.7, 1.4),
    "idle_current": (0.5, 2.8),
    "torque": (0.75, 1.3),
    "consistency": (0.75, 1.35),
    "flow_index": (0.8, 1.35),
    "barrel_pressure": (0.6, 1.5),
    "head_share": (0.7, 1.2),
    "surge": (0.5, 2),
    "response_time": (0.6, 2.5),
    "noise": (0.4, 2),
    "beat": (0.3, 2.5),
}
# Each run is a list of seconds, speed over the usual, and turns from the usual.
_TRAINING_RUNS = {
    "little": [[(720, 1, 0), (480, 0.8, 0), (300, 1, 0)]],
    "much": [
        [(600, 1, 0), (480, 1.4, 0), (360, 1.4, -0.15), (480, 0.5, -0.15), (360, 0.5, 0.15)],
        [(600, 0.75, 0.15), (480, 1.2, 0.15), (180, 0, 0), (600, 0.3, 0), (480, 1, -0.15)],
    ],
}


@dataclass(frozen=True)
class Plant:
    name: str
    layout: str
    tag_style: str
    training: str
    """What its model is trained on, in the shifts that have one."""
    usual: Scenario
    """Its usual production."""
    limits_bar: dict[str, float]

    @property
    def pressures(self) -> tuple[str, ...]:
        return LAYOUTS[self.layout]

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in INPUTS if name in self.spans)

    @property
    def signals(self) -> tuple[str, ...]:
        return self.inputs + self.pressures

    @property
    def spans(self) -> dict[str, float]:
        return PROFILES[self.usual.profile].spans

    def settings(self, model=None) -> LineSettings:
        scales = {name: (name, SIGNALS[name].unit, 0.0, self.spans[name]) for name in self.signals}
        inputs = {name: Signal(*scales[name]) for name in self.inputs}
        pressures = {
            name: PressureSignal(*scales[name], self.limits_bar.get(name), name == "p4")
            for name in self.pressures
        }
        return LineSettings("line", inputs, pressures, pressure_model=model)

    def set_points(self, speed: float | None = None, turns: float | None = None) -> dict:
        """From a speed over the usual one, and turns from the usual ones."""
        start, points = self.usual.start, {}
        if speed is not None:
            points["screw_speed"] = round(speed * start.screw_speed, 1)
        if turns is not None and start.mandrel_turns is not None:
            points["mandrel_turns"] = round(start.mandrel_turns + turns, 2)
        return points

    def scenario(self, **keys) -> Scenario:
        return Scenario.model_validate(self.usual.model_dump() | keys)

    def training_runs(self) -> list[Scenario]:
        runs = []
        for index, holds in enumerate(_TRAINING_RUNS[self.training], 1):
            changes, at_s = [], 0
            for seconds, speed, turns in holds:
                changes.append({"at_s": at_s, **self.set_points(speed, turns)})
                at_s += seconds
            # Shifts have no negative seeds, so none shares a lot or noise with a training run.
            seed = self.usual.seed - index
            runs.append(self.scenario(seed=seed, duration_s=at_s, changes=changes))
        return runs


def log_uniform(random: Random, low: float, high: float) -> float:
    return round(math.exp(random.uniform(math.log(low), math.log(high))), 2)


@cache
def draw_plant(block: int, index: int) -> Plant:
    """A block has every layout with every style of tag and amount of training."""
    random = Random(f"plant {block} {index}")
    layout = list(LAYOUTS)[index % len(LAYOUTS)]
    tag_style = TAG_STYLES[index % len(TAG_STYLES)]
    training = TRAININGS[index * len(TRAININGS) // PLANTS_PER_BLOCK]
    name = "pvc-tube-60" if layout == "head" and random.random() < 0.35 else "tube-line-45"
    profile = PROFILES[name]
    start = {"screw_speed": round(profile.screw_rpm * random.uniform(0.65, 1.1))}
    if profile.mandrel_turns:
        start["mandrel_turns"] = round(profile.mandrel_turns + random.uniform(-0.08, 0.08), 2)
    treated = [
        n for n in (*INPUTS, *LAYOUTS[layout]) if n in profile.spans and n != "mandrel_turns"
    ]
    usual = Scenario(
        profile=name,
        seed=-random.randrange(1, 10**9),
        plant={key: log_uniform(random, *ends) for key, ends in FACTORS.items()},
        tags={signal: _treatment(random, tag_style) for signal in treated},
        start=start,
    )
    usual_bar = Simulation(usual).step().true
    guarded = ("head", "p4", "p3") if random.random() < 0.5 else ("head", "p4")
    limits_bar = {
        name: round(min(random.uniform(1.4, 1.9) * usual_bar[name], 0.9 * profile.spans[name]), 0)
        for name in LAYOUTS[layout]
        if name in guarded
    }
    return Plant(f"{block}.{index}", layout, tag_style, training, usual, limits_bar)


def _treatment(random: Random, style: str) -> dict:
    if style == "mixed":
        filtered, whole = random.random() < 0.5, random.random() < 0.5
    else:
        filtered, whole = style == "filtered", style == "whole"
    return {"filter_s": log_uniform(random, 1, 5) if filtered else 0, "whole_numbers": whole}
