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
    samples_taken: int = 0
    total_kg: float = 0.0
    total_m: float = 0.0
