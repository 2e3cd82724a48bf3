"""What happens in a run: the shape of a scenario file."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from extruder_sim.profiles import PROFILES, Profile, ProfileName
from extruder_sim.signals import FEEDER, PRESSURES, WALL_GAUGE

# A month and a bit. Its log is about 600 MB.
MAX_DURATION_S = 40 * 86_400
_FEEDER_SPAN_KG_H, _WALL_SPAN_MM = 150, 5

Seconds = Annotated[float, Field(ge=0)]
Factor = Annotated[float, Field(ge=0.5, le=2)]
NoiseFactor = Annotated[float, Field(ge=0, le=5)]
Problems = Iterator[tuple[str, str]]
"""Each key that is wrong, and why."""


class EventKind(StrEnum):
    SCREEN_CLOG = "screen_clog"
    BLOCKED_DIE = "blocked_die"
    STARVATION = "starvation"
    HOPPER_BRIDGE = "hopper_bridge"
    COLD_START = "cold_start"
    MATERIAL_CHANGE = "material_change"
    SCREW_WEAR = "screw_wear"
    SCREEN_CHANGE = "screen_change"


class FaultKind(StrEnum):
    OPEN_LOOP = "open_loop"
    UNDER_RANGE = "under_range"
    OVER_RANGE = "over_range"
    UINT16_WRAP = "uint16_wrap"
    DEAD_BRIDGE = "dead_bridge"
    RUPTURED_DIAPHRAGM = "ruptured_diaphragm"
    FILL_LOSS = "fill_loss"
    PLUGGED_PORT = "plugged_port"
    SHUNT_LEFT_ON = "shunt_left_on"
    ZERO_DRIFT = "zero_drift"
    GAIN_DRIFT = "gain_drift"
    SPIKES = "spikes"
    FROZEN = "frozen"
    BAD_STATUS = "bad_status"
    ZERO = "zero"
    SCALED = "scaled"
    OFFSET = "offset"
    DIRTY_LASER = "dirty_laser"
    ENCODER_SLIP = "encoder_slip"


# Sizes beyond these take the plant's equations outside what they describe.
_EVENT_SIZES = {
    EventKind.SCREEN_CLOG: (1, 100),
    EventKind.BLOCKED_DIE: (1, 100),
    EventKind.STARVATION: (0, 1),
    EventKind.HOPPER_BRIDGE: (0, 1),
    EventKind.COLD_START: (0, 50),
    EventKind.SCREW_WEAR: (1, 10),
    EventKind.SCREEN_CHANGE: (0, 0.95),
}
_ONLY_ON = {
    FaultKind.DEAD_BRIDGE: PRESSURES,
    FaultKind.RUPTURED_DIAPHRAGM: PRESSURES,
    FaultKind.FILL_LOSS: PRESSURES,
    FaultKind.PLUGGED_PORT: PRESSURES,
    FaultKind.SHUNT_LEFT_ON: PRESSURES,
    FaultKind.DIRTY_LASER: ("outer_diameter",),
    FaultKind.ENCODER_SLIP: ("line_speed",),
}


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PlantFactors(_Entry):
    """Another machine of the profile's kind: each is a factor on the profile's constant."""

    channel_depth: Factor = 1
    feed_pressure: Factor = 1
    screen_resistance: Factor = 1
    adapter_resistance: Factor = 1
    die_resistance: Factor = 1
    idle_current: Annotated[float, Field(ge=0, le=5)] = 1
    torque: Factor = 1
    consistency: Factor = 1
    flow_index: Annotated[float, Field(ge=0.7, le=1.5)] = 1
    barrel_pressure: Factor = 1
    head_share: Annotated[float, Field(ge=0.5, le=1.25)] = 1
    surge: Annotated[float, Field(ge=0, le=3)] = 1
    response_time: Annotated[float, Field(ge=0.2, le=5)] = 1
    noise: NoiseFactor = 1
    beat: NoiseFactor = 1


class TagTreatment(_Entry):
    """What the PLC does to a reading before it serves it."""

    filter_s: Seconds = 0
    whole_numbers: bool = False


class Refill(StrEnum):
    HOLD = "hold"
    ZERO = "zero"
    SPIKES = "spikes"


class Feeder(_Entry):
    noise: Annotated[float, Field(ge=0, le=0.2)] = 0.03
    update_s: Annotated[float, Field(ge=1, le=60)] = 1
    refill_every_s: Annotated[float, Field(ge=10)] = 300
    refill_s: Annotated[float, Field(ge=1)] = 20
    in_refill: Refill = Refill.HOLD
    """What its reading does meanwhile."""


class WallGauge(_Entry):
    noise_mm: Annotated[float, Field(ge=0, le=0.2)] = 0.01
    die_to_gauge_m: Annotated[float, Field(gt=0, le=500)] | None = None
    """At the laser, unless stated."""


class SetPoints(_Entry):
    """One that is left out stays as it is."""

    screw_speed: float | None = None
    line_speed: float | None = None
    mandrel_turns: float | None = None

    def problems(self, profile: Profile) -> Problems:
        limits = profile.spans | {"screw_speed": profile.extruder.max_rpm}
        for name in SetPoints.model_fields:
            value = getattr(self, name)
            if value is None:
                continue
            if name not in limits:
                yield name, f"This profile has no {name}. Leave it out."
            elif not 0 <= value <= limits[name]:
                yield name, f"{value:g} is out of range. Use 0 to {limits[name]:g}."


class Start(SetPoints):
    """The profile's usual production, unless stated."""

    material: str | None = None
    die_mm: float | None = None
    standstill: bool = False
    """Begin at rest and run up to the set points, instead of in steady production."""

    def problems(self, profile: Profile) -> Problems:
        yield from super().problems(profile)
        if self.material is not None:
            yield from _material_problems(self.material, profile)
        if self.die_mm is None:
            return
        if profile.tube is None:
            yield "die_mm", "This profile has no tube die. Leave it out."
            return
        smallest, largest = profile.tube.die_range_mm
        if not smallest <= self.die_mm <= largest:
            yield "die_mm", f"{self.die_mm:g} does not fit. Use {smallest:g} to {largest:g}."


class Change(SetPoints):
    at_s: Seconds


class Episode(_Entry):
    """Something that goes wrong for a while. Each kind has its own defaults."""

    at_s: Seconds = 0
    duration_s: Annotated[float, Field(gt=0)] | None = None
    size: Annotated[float, Field(ge=-1000, le=1000)] | None = None
    ramp_s: Seconds | None = None
    """How long it takes to reach its size."""


class Event(Episode):
    """A real change in the process."""

    kind: EventKind
    material: str | None = None

    def problems(self, profile: Profile) -> Problems:
        if self.kind is EventKind.MATERIAL_CHANGE:
            yield from _material_problems(self.material, profile)
            return
        if self.material is not None:
            yield "material", "Only a material_change takes a material. Leave it out."
        low, high = _EVENT_SIZES[self.kind]
        if self.size is not None and not low <= self.size <= high:
            yield "size", f"{self.size:g} is out of range for {self.kind}. Use {low} to {high}."


class Fault(Episode):
    """A wrong reading, which leaves the process as it is."""

    kind: FaultKind
    signal: str

    def problems(self, profile: Profile) -> Problems:
        fitting = [name for name in _ONLY_ON.get(self.kind, profile.spans) if name in profile.spans]
        if not fitting:
            yield "kind", f"This profile has no signal for {self.kind}. Use another kind."
        elif self.signal not in fitting:
            yield "signal", f'{self.kind} cannot affect "{self.signal}". Use {", ".join(fitting)}.'


class Scenario(_Entry):
    description: str = ""
    profile: ProfileName = "tube-line-45"
    seed: int = 0
    duration_s: Annotated[int, Field(gt=0, le=MAX_DURATION_S)] = 3600
    plant: PlantFactors = PlantFactors()
    tags: dict[str, TagTreatment] = {}
    feeder: Feeder | None = None
    wall_gauge: WallGauge | None = None
    start: Start = Start()
    changes: list[Change] = []
    events: list[Event] = []
    faults: list[Fault] = []

    def line(self) -> Profile:
        """The profile, with the instruments that this scenario adds."""
        profile = PROFILES[self.profile]
        spans = dict(profile.spans)
        if self.feeder:
            spans[FEEDER] = _FEEDER_SPAN_KG_H
        if self.wall_gauge:
            spans[WALL_GAUGE] = _WALL_SPAN_MM
        return replace(profile, spans=spans)

    @model_validator(mode="after")
    def _fits_its_profile(self) -> Self:
        entries: dict[tuple[str | int, ...], SetPoints | Event | Fault] = {("start",): self.start}
        for key in ("changes", "events", "faults"):
            entries |= {(key, index): entry for index, entry in enumerate(getattr(self, key))}
        profile = self.line()
        problems = [
            ((*place, key), getattr(entry, key), why)
            for place, entry in entries.items()
            for key, why in entry.problems(profile)
        ]
        problems += [
            (("tags", name), name, f"This profile has no {name}. Use {', '.join(profile.spans)}.")
            for name in self.tags
            if name not in profile.spans
        ]
        if self.wall_gauge and profile.tube is None:
            problems.append((("wall_gauge",), None, "This profile makes no tube. Leave it out."))
        errors = [
            InitErrorDetails(
                type="value_error", loc=place, input=given, ctx={"error": ValueError(why)}
            )
            for place, given, why in problems
        ]
        # A plain ValueError here would lose the place of the key.
        if errors:
            raise ValidationError.from_exception_data("Scenario", errors)
        return self


def _material_problems(material: str | None, profile: Profile) -> Problems:
    if material not in profile.materials:
        yield "material", f"Name a material of this profile: {', '.join(profile.materials)}."


def bundled_scenarios() -> dict[str, Path]:
    return {
        path.stem: path for path in sorted(Path(__file__).with_name("scenarios").glob("*.yaml"))
    }
