"""Every flow model that is compared, behind one way to fit it and to predict with it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from extruder_models.arrays import Floats
from extruder_models.fitting.flow import paper
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.fitting.flow.screw import fit_per_revolution, fit_screw
from extruder_models.flow.model import Law
from extruder_models.flow.point import OperatingPoint

Settings = Mapping[str, float]


@dataclass(frozen=True)
class Fitted:
    training: SteadyRuns
    model: Law | Pipeline

    @property
    def law(self) -> Law | None:
        return paper.served(self.model) if isinstance(self.model, Pipeline) else self.model

    def predict(self, runs: SteadyRuns) -> Floats:
        """cm³/min"""
        if isinstance(self.model, Pipeline):
            return np.asarray(self.model.predict(runs.features(self.training)), dtype=float)
        rows = zip(np.transpose(runs.points(self.training)).tolist(), runs.material, strict=True)
        return np.array([self.model.flow_cm3_min(OperatingPoint(*row), name) for row, name in rows])


@dataclass(frozen=True)
class Candidate:
    name: str
    title: str
    fewest_runs: int
    fit_law: Callable[[SteadyRuns], Law] | None = None
    make_pipeline: Callable[..., Pipeline] | None = None
    grid: Mapping[str, Sequence[float]] = field(default_factory=dict)
    servable: bool = True

    def fit(self, runs: SteadyRuns, settings: Settings) -> Fitted:
        if self.fit_law is not None:
            return Fitted(runs, self.fit_law(runs))
        assert self.make_pipeline is not None
        with warnings.catch_warnings():
            # A fit that stops short shows as its error on the runs left out.
            warnings.simplefilter("ignore", ConvergenceWarning)
            pipeline = self.make_pipeline(**settings).fit(runs.features(), runs.flow_cm3_min)
        return Fitted(runs, pipeline)


SCREW = Candidate("screw", "Slipping screw", 3, fit_screw)
PER_REVOLUTION = Candidate("per-revolution", "Output per revolution", 1, fit_per_revolution)
TADMOR_KLEIN = Candidate("tadmor-klein", "Tadmor-Klein", 3, paper.fit_tadmor_klein)
WALL_SLIP = Candidate("wall-slip", "Wall slip", 6, paper.fit_wall_slip)
# The grids hold the paper's choices: degree 2 and α 0.01; degree 3, C 125 and γ 1.
RIDGE = Candidate(
    "ridge",
    "Polynomial ridge",
    8,
    make_pipeline=paper.ridge,
    grid={"degree": (1, 2, 3), "alpha": (0.001, 0.01, 0.1)},
)
SVR = Candidate(
    "svr",
    "SVR",
    8,
    make_pipeline=paper.svr,
    grid={"degree": (2, 3), "c": (25, 125, 625), "gamma": (0.5, 1)},
)
TREE = Candidate(
    "tree", "Decision tree", 8, make_pipeline=paper.tree, grid={"depth": (3, 5, 8)}, servable=False
)
FOREST = Candidate(
    "forest", "Random forest", 8, make_pipeline=paper.forest, grid={"depth": (4, 8)}, servable=False
)
MLP = Candidate(
    "mlp",
    "MLP",
    8,
    make_pipeline=paper.mlp,
    grid={"units": (8, 24), "alpha": (0.01, 0.1)},
    servable=False,
)
CANDIDATES = {
    candidate.name: candidate
    for candidate in (SCREW, PER_REVOLUTION, TADMOR_KLEIN, WALL_SLIP, RIDGE, SVR, TREE, FOREST, MLP)
}
