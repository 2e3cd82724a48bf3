"""The model in use beside the new one, on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from extruder_gateway.config.documents import read_json
from extruder_gateway.errors import UserError
from extruder_gateway.training.pressure.own_history import is_history
from extruder_gateway.training.pressure.trainer import Training
from extruder_models.arrays import Flags
from extruder_models.fitting.scores import Score, scores
from extruder_models.fitting.search import held_out_predictions
from extruder_models.pressure import PressureModel
from extruder_models.record import Provenance


@dataclass(frozen=True)
class ModelComparison:
    present: Mapping[str, Score] = field(default_factory=dict)
    new: Mapping[str, Score] = field(default_factory=dict)
    """On rows that it was not fitted to."""
    seen_before: bool = False
    """The present model may have been trained on all of these rows, which flatters it."""
    obstacle: str | None = None


def _unseen(present: Provenance, training: Training) -> Flags:
    """History has no file to know it by, so of that only what came after training is surely new."""
    rows, sources = training.training_plan.rows, [log.source for log in training.training_plan.logs]
    seen = {source.sha256 for source in present.sources}
    unseen: Flags = np.array([source.sha256 not in seen for source in sources])[rows.run]
    if any(map(is_history, [*sources, *present.sources])):
        unseen &= rows.time_s > present.trained_at.timestamp()
    return unseen


def compare(path: Path, training: Training) -> ModelComparison | None:
    if not path.exists():
        return None
    try:
        present = read_json(path, PressureModel)
    except UserError as error:
        return ModelComparison(obstacle=str(error))
    rows, new = training.training_plan.rows, training.model
    if any(new.ranges.get(name, old).unit != old.unit for name, old in present.ranges.items()):
        return ModelComparison(obstacle="It was trained in other units.")
    ours = held_out_predictions(rows, training.choices[0].trial.without_fold)
    theirs = {name: np.full(len(rows), np.nan) for name in ours}
    # As in service: for each row, the best network whose inputs are there.
    for scored in present.networks:
        for name, values in rows.predict(scored.network).items():
            if name in theirs:
                theirs[name] = np.where(np.isnan(theirs[name]), values, theirs[name])
    measured = {
        name: np.where(np.isfinite(ours[name] + theirs[name]), rows.signals[name], np.nan)
        for name in ours
    }
    if not np.isfinite(list(measured.values())).any():
        return ModelComparison(obstacle="It was trained for other signals.")
    unseen = _unseen(present.provenance, training)
    fair = {name: np.where(unseen, values, np.nan) for name, values in measured.items()}
    if any_fair := bool(np.isfinite(list(fair.values())).any()):
        measured = fair
    return ModelComparison(
        scores(theirs, measured), scores(ours, measured), seen_before=not any_fair
    )
