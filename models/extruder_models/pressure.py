"""The pressure model's file."""

from typing import Literal

from pydantic import Field

from extruder_models.network import Network
from extruder_models.record import Provenance, Record, TrainedRange
from extruder_models.relations import Relations


class ScoredNetwork(Record):
    network: Network
    held_out_rmse_bar: dict[str, float]
    """For each output, on runs or long blocks that it never saw."""


class PressureModel(Record):
    format: Literal["extruder-gateway pressure model"] = "extruder-gateway pressure model"
    version: Literal[1] = 1
    provenance: Provenance
    ranges: dict[str, TrainedRange]
    """What each input and pressure covered in production."""
    set_aside: dict[str, str]
    """Pressures that taught nothing, such as a dead transducer's, and why."""
    networks: list[ScoredNetwork] = Field(min_length=1)
    """One for each set of inputs, best first. All have the same outputs."""
    relations: Relations
    blind_rmse_bar: dict[str, float] = Field(default_factory=dict)
    """The error of `Best` with that transducer blanked, on runs or blocks left out."""
