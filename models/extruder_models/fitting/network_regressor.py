"""The network trainer as a scikit-learn estimator."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from extruder_models.arrays import Floats
from extruder_models.fitting.networks import Recipe, fit_network

# Fewer rows than this are too noisy a judge to stop training by.
LEAST_VALIDATION_ROWS = 10


class NetworkRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Tanh layers and a linear one, trained by Levenberg-Marquardt. It scales X and y itself.

    Parameters
    ----------
    hidden_layer_sizes : the units in each tanh layer, of which there is at least one.
    max_iter : the most epochs on all rows, for each restart.
    random_state : seeds the weights and the validation rows.
    alpha : weighs the squared weights against the mean squared error, with y scaled to [-1, 1].
    n_restarts : how many random starts are tried.
    early_stopping : whether rows are held back to choose the epoch and the restart.
    validation_fraction : the share held back, at random, if that makes 10 rows or more.
    n_iter_no_change, tol : training ends when so many epochs each gain less than this share.

    Attributes
    ----------
    network_ : the `extruder_models.network.Network`, which predicts with numpy alone.
    n_iter_ : the epochs run by the restart that was kept.
    """

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (10, 8),
        max_iter: int = 200,
        random_state: Any = None,
        *,
        alpha: float = 1e-8,
        n_restarts: int = 1,
        early_stopping: bool = True,
        validation_fraction: float = 0.15,
        n_iter_no_change: int = 10,
        tol: float = 1e-4,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.max_iter = max_iter
        self.random_state = random_state
        self.alpha = alpha
        self.n_restarts = n_restarts
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, targets = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True
        )
        random = check_random_state(self.random_state)
        recipe = self._recipe(seed=random.randint(2**31 - 1))
        held = int(self.validation_fraction * len(inputs))
        stops_early = self.early_stopping and held >= LEAST_VALIDATION_ROWS
        fitted = fit_network(
            {f"x{index}": column for index, column in enumerate(inputs.T)},
            {f"y{index}": column for index, column in enumerate(np.atleast_2d(targets.T))},
            recipe,
            random.permutation(len(inputs)) < held if stops_early else None,
        )
        self.network_, self.n_iter_ = fitted.network, fitted.epochs
        self._target_shape = targets.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return self.network_.predict(inputs).reshape(len(inputs), *self._target_shape)

    def _recipe(self, seed: int) -> Recipe:
        hidden = tuple(np.atleast_1d(self.hidden_layer_sizes).tolist())
        for units in hidden or (0,):
            check_scalar(units, "hidden_layer_sizes", Integral, min_val=1)
        for name in ("max_iter", "n_restarts", "n_iter_no_change"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        for name in ("validation_fraction", "tol"):
            value = getattr(self, name)
            check_scalar(value, name, Real, min_val=0, max_val=1, include_boundaries="left")
        return Recipe(
            hidden=hidden,
            decay=self.alpha,
            max_epochs=self.max_iter,
            restarts=self.n_restarts,
            patience=self.n_iter_no_change,
            least_gain=self.tol,
            seed=seed,
        )
