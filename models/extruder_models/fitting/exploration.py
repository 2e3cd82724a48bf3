"""A first look at the data, as in the pressure paper: correlations and principal components."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from extruder_models.arrays import Floats


@dataclass(frozen=True)
class Components:
    variance_shares: Floats
    """Falling."""
    loadings: Floats
    """A row for each component, a column for each signal."""


def correlations(columns: Mapping[str, Floats]) -> Floats:
    """Pearson's, each pair over the rows that have both. NaN where that says nothing."""
    return np.array([[_correlation(a, b) for b in columns.values()] for a in columns.values()])


def principal_components(columns: Mapping[str, Floats]) -> Components:
    """Of the complete rows, scaled to [-1, 1] so that no unit outweighs another."""
    rows = np.column_stack(list(columns.values()))
    rows = rows[np.isfinite(rows).all(axis=1)]
    half_ranges = np.ptp(rows, axis=0) / 2
    scaled = (rows - rows.mean(axis=0)) / np.where(half_ranges > 0, half_ranges, 1)
    _, strengths, loadings = np.linalg.svd(scaled, full_matrices=False)
    # A component's sign is arbitrary. Its largest loading is made positive.
    largest = np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1)[:, None], axis=1)
    return Components(strengths**2 / np.sum(strengths**2), loadings * np.sign(largest))


def _correlation(a: Floats, b: Floats) -> float:
    both = np.isfinite(a + b)
    if not both.any() or not np.ptp(a[both]) or not np.ptp(b[both]):
        return np.nan
    return float(np.corrcoef(a[both], b[both])[0, 1])
