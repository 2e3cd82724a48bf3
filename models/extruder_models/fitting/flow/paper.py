"""Fits the tube paper's models: two physical ones, and five regressions from scikit-learn."""

import numpy as np
from scipy.optimize import least_squares
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from extruder_models.arrays import Floats
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.flow.paper import (
    MinMax,
    PolynomialRidge,
    SupportVectors,
    TadmorKlein,
    WallSlip,
    tadmor_klein_cm3_min,
    wall_slip_cm3_min,
)

# libsvm can take minutes over a polynomial kernel that fits badly.
SVR_STEPS = 200_000


def fit_tadmor_klein(runs: SteadyRuns) -> TadmorKlein:
    points = runs.points()
    terms = np.column_stack(
        [tadmor_klein_cm3_min(points, 1, 0), tadmor_klein_cm3_min(points, 0, 1)]
    )
    alpha, beta = np.linalg.lstsq(terms, runs.flow_cm3_min)[0]
    return TadmorKlein(alpha=alpha, beta=beta)


def fit_wall_slip(runs: SteadyRuns) -> WallSlip:
    """α and β are linear, so only the slip is searched: its share at the top speed, and δ."""
    points, flow = runs.points(), runs.flow_cm3_min
    top_rpm = runs.speed_rpm.max()

    def solve(slip: Floats) -> tuple[Floats, Floats]:
        gripping = points.speed_rpm - slip[0] * top_rpm * (points.speed_rpm / top_rpm) ** slip[1]
        gripping = np.maximum(gripping, 1e-3 * points.speed_rpm)
        terms = np.column_stack([wall_slip_cm3_min(points, gripping, *unit) for unit in np.eye(2)])
        linear = np.linalg.lstsq(terms, flow)[0].astype(float)
        return linear, terms @ linear - flow

    fits = [
        least_squares(lambda slip: solve(slip)[1], (0.1, delta), bounds=((0, 0), (0.9, 5)))
        for delta in (0.5, 2.0)
    ]
    slip = min(fits, key=lambda fit: fit.cost).x
    alpha, beta = solve(slip)[0]
    return WallSlip(alpha=alpha, beta=beta, k=slip[0] * top_rpm ** (1 - slip[1]), delta=slip[1])


def ridge(degree: int, alpha: float) -> Pipeline:
    return make_pipeline(MinMaxScaler(), PolynomialFeatures(degree), Ridge(alpha))


def svr(degree: int, c: float, gamma: float) -> Pipeline:
    regressor = SVR(kernel="poly", degree=degree, coef0=1, gamma=gamma, C=c, max_iter=SVR_STEPS)
    return make_pipeline(MinMaxScaler(), regressor)


def tree(depth: int) -> Pipeline:
    return make_pipeline(MinMaxScaler(), DecisionTreeRegressor(max_depth=depth, random_state=0))


def forest(depth: int) -> Pipeline:
    return make_pipeline(MinMaxScaler(), RandomForestRegressor(40, max_depth=depth, random_state=0))


def mlp(units: int, alpha: float) -> Pipeline:
    network = MLPRegressor(
        hidden_layer_sizes=(units,), solver="lbfgs", alpha=alpha, max_iter=200, random_state=0
    )
    return make_pipeline(
        MinMaxScaler(), TransformedTargetRegressor(network, transformer=StandardScaler())
    )


def served(pipeline: Pipeline) -> PolynomialRidge | SupportVectors | None:
    """A fitted pipeline as the model file holds it, where the file can."""
    scaler, last = pipeline[0], pipeline[-1]
    scaling = MinMax(scale=scaler.scale_.tolist(), offset=scaler.min_.tolist())
    if isinstance(last, Ridge):
        powers = pipeline[1].powers_.tolist()
        return PolynomialRidge(
            scaling=scaling, powers=powers, weights=last.coef_.tolist(), intercept=last.intercept_
        )
    if isinstance(last, SVR):
        return SupportVectors(
            scaling=scaling,
            gamma=last.gamma,
            degree=last.degree,
            vectors=last.support_vectors_.tolist(),
            weights=last.dual_coef_[0].tolist(),
            intercept=last.intercept_[0],
        )
    return None
