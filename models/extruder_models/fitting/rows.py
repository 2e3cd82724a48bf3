"""The production rows of all runs, dealt into folds of whole runs or long blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats, Indices
from extruder_models.fitting.runs import Run
from extruder_models.network import Network

FOLDS = 4
# A run with more of the rows than this would leave too little to learn from when left out.
LARGEST_SHARE = 0.75
# A block holds at least one window of the blind test, where the run is long enough for that.
BLOCK_S = 36 * 60
MOST_BLOCKS = 3 * FOLDS
# More rows than this no longer change a network of a few hundred weights.
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Stretch:
    """What is left out as a whole: a run, or a long block of one."""

    run: int
    rows: slice
    fold: int


@dataclass(frozen=True)
class Rows:
    signals: Mapping[str, Floats]
    time_s: Floats
    run: Indices
    fold: Indices

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, rows: NDArray[np.bool_] | Indices) -> Self:
        signals = {name: values[rows] for name, values in self.signals.items()}
        return type(self)(signals, self.time_s[rows], self.run[rows], self.fold[rows])

    def columns(self, names: Sequence[str]) -> dict[str, Floats]:
        return {name: self.signals[name] for name in names}

    def known(self, names: Sequence[str]) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite([self.signals[name] for name in names]).all(axis=0))

    def predict(self, network: Network) -> dict[str, Floats]:
        """NaN where an input is missing."""
        missing = np.full(len(self), np.nan)
        inputs = np.column_stack([self.signals.get(name, missing) for name in network.inputs])
        return dict(zip(network.outputs, network.predict(inputs).T, strict=True))


def evenly(rows: Indices, most: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.intp)]


def deal(runs: Sequence[Run], names: Sequence[str]) -> list[Stretch]:
    """Whole runs where that can test every signal, and otherwise blocks."""
    known = [{name: _known_rows(run, name) for name in names} for run in runs]
    totals = {name: sum(len(rows[name]) for rows in known) for name in names}
    stretches: list[Stretch] = []
    # Runs with the same signals come one after another, and so land in different folds.
    for index in sorted(range(len(runs)), key=lambda i: [len(known[i][n]) > 0 for n in names]):
        mostly_here = [
            rows for name, rows in known[index].items() if len(rows) > LARGEST_SHARE * totals[name]
        ]
        cuts = _cuts(runs[index], min(mostly_here, key=len)) if mostly_here else []
        for first, end in zip([0, *cuts], [*cuts, len(runs[index].time_s)], strict=True):
            stretches.append(Stretch(index, slice(first, end), len(stretches) % FOLDS))
    return sorted(stretches, key=lambda stretch: stretch.run)


def production_rows(
    runs: Sequence[Run], stretches: Sequence[Stretch], names: Sequence[str]
) -> Rows:
    share = min(1.0, MOST_ROWS / sum(run.producing.sum() for run in runs))
    parts = []
    for stretch in stretches:
        run = runs[stretch.run]
        rows = np.flatnonzero(run.producing[stretch.rows]) + stretch.rows.start
        parts.append((run, evenly(rows, round(share * len(rows)))))
    counts = [len(rows) for _, rows in parts]
    return Rows(
        {name: np.concatenate([_column(run, name)[rows] for run, rows in parts]) for name in names},
        np.concatenate([run.time_s[rows] for run, rows in parts]),
        np.repeat([stretch.run for stretch in stretches], counts),
        np.repeat([stretch.fold for stretch in stretches], counts),
    )


def _column(run: Run, name: str) -> Floats:
    return run.signals.get(name, np.broadcast_to(np.nan, run.time_s.shape))


def _known_rows(run: Run, name: str) -> Indices:
    return np.flatnonzero(run.producing & np.isfinite(_column(run, name)))


def _cuts(run: Run, rows: Indices) -> list[int]:
    duration_s = len(rows) * np.median(np.diff(run.time_s))
    blocks = np.clip(duration_s // (FOLDS * BLOCK_S) * FOLDS, FOLDS, MOST_BLOCKS)
    return sorted({int(row) for row in evenly(rows, int(blocks) + 1)[1:-1]})
