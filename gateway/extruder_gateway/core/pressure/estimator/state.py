"""All that the estimator remembers."""

from dataclasses import dataclass, field

from extruder_gateway.core.arrays import Vector
from extruder_gateway.core.pressure.estimator.knowledge import Knowledge
from extruder_gateway.core.pressure.estimator.levels import Levels
from extruder_gateway.core.pressure.estimator.rehearsal import Score


@dataclass(slots=True)
class EstimatorState:
    smoothed: Vector | None = None
    smoothed_for_s: float = 0.0
    read_s: dict[str, float] = field(default_factory=dict)
    """When each signal last had a reading that counts."""
    zeros: dict[str, float] = field(default_factory=dict)
    """What each transducer read at the last standstill."""
    reviewed_s: float = 0.0
    levels: Levels = field(default_factory=Levels)
    faults_s: dict[str, float] = field(default_factory=dict)
    """When each standing fault began."""
    agreed_s: dict[str, float] = field(default_factory=dict)
    """When each signal last agreed closely with the others."""
    reference_due: bool = True
    running_since_s: float = 0.0
    stopped_s: float = -1.0
    changed_s: float = -1.0
    """The last stop, or recorded change of screen, die or material."""
    faded_s: float = -1.0
    """An earlier level belongs to another run."""
    job: str = ""
    knowledge: Knowledge | None = None
    other_jobs: dict[str, Knowledge] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    rehearsals: int = 0
