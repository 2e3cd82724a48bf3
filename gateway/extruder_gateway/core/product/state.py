"""What the flow and tube sensor keeps across a restart."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Correction:
    """What samples have taught about one material."""

    basis: str
    """A digest of the model and material that it corrects. It holds for no others."""
    factor: float
    """Multiplies the model's flow. With no model, it is the output in grams per revolution."""
    from_lengths: float = 0.0
    """The share of it learned from weighed lengths, which carry the encoder's error too."""
    remaining_error: float = 0.0
    """The part of the last sample's error that was left uncorrected."""
    first_sample: int = 0
    """The number of the sample that began it. Earlier ones are no part of it."""
    last_sample: int = 0
    at_s: float | None = None
    """When it was last corrected. Release 0.1.0 did not note that."""


@dataclass(frozen=True, slots=True)
class Followed:
    """What a feeder or a wall gauge last taught about one material."""

    correction: Correction
    """Its `last_sample` is the last one that it overrules."""
    kg_h: float
    pressure_bar: float | None
    """These two are the model's own flow and the pressure at the time."""


@dataclass(slots=True)
class Anchor:
    """What the second opinion compares with, and what it has found."""

    pressure: list[float] = field(default_factory=list)
    laser: list[float] = field(default_factory=list)
    """Both are empty until they are known."""
    mandrel_turns: float = 0.0
    doubt: float = 0.0
    """What it adds to the interval."""
    carried: float = 0.0
    """The part of that from before the line was changed."""
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Calibration:
    corrections: dict[str, Correction] = field(default_factory=dict)
    """By material."""
    speed_factor: float | None = None
    """True length over the encoder's. None until a length is measured."""


@dataclass(frozen=True, slots=True)
class Weighing:
    """What one sample said of the flow."""

    material: str
    ratio: float
    """The sample over the model's own flow, with any length as the encoder counted it."""
    is_length: bool
    at_s: float = 0.0
    expected: bool = False
    """Whether the second opinion had already said that the estimate was off."""


@dataclass(frozen=True, slots=True)
class UndoStep:
    number: int
    description: str
    before: Calibration
    found: Weighing | float | None = None
    """A weighing, or a measured length's speed factor. Release 0.1.0 kept neither."""


@dataclass(slots=True)
class Selection:
    product: str | None = None
    """As last chosen by the config, the PLC or an operator. It may name none that we know."""
    configured: str | None = None
    tag: str | None = None
    """These two as last seen, so that only a change in them overrides an operator."""
    material: str | None = None
    die: str | None = None
    purge_revolutions: float = 0.0
    """Still to turn before the last material is gone."""


@dataclass(slots=True)
class ProductState:
    selection: Selection = field(default_factory=Selection)
    calibration: Calibration = field(default_factory=Calibration)
    undo: list[UndoStep] = field(default_factory=list)
    followed: dict[str, Followed] = field(default_factory=dict)
    """By material."""
    anchors: dict[str, Anchor] = field(default_factory=dict)
    samples_taken: int = 0
    total_kg: float = 0.0
    total_m: float = 0.0
