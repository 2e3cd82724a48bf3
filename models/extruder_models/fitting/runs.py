"""A cleaned log, as the fitters take it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats


@dataclass(frozen=True)
class Run:
    name: str
    time_s: Floats
    """Rising. Rows may be uneven, with gaps."""
    signals: Mapping[str, Floats]
    """Inputs and pressures in standard units; NaN wherever a sample cannot be used."""
    producing: NDArray[np.bool_]
    """The rows to learn from: the line is running, past its start."""
