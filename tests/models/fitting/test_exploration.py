import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

from extruder_models.fitting.exploration import correlations, principal_components

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=(200, 3)) @ RANDOM.normal(size=(3, 3)) * [1, 100, 0.01]
VALUES[:20, 1] = np.nan
COLUMNS = dict(zip("abc", VALUES.T, strict=True))


def test_correlations_agree_with_pandas():
    assert correlations(COLUMNS) == pytest.approx(pd.DataFrame(COLUMNS).corr().to_numpy())


def test_components_agree_with_scikit_learn_on_scaled_rows():
    ours, theirs = principal_components(COLUMNS), PCA().fit(minmax_scale(VALUES[20:], (-1, 1)))
    assert ours.variance_shares == pytest.approx(theirs.explained_variance_ratio_)
    assert ours.loadings == pytest.approx(theirs.components_)
