"""Fits our flow laws. Priors from screw theory decide whatever the runs leave open."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from extruder_models.arrays import Floats
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.fitting.levenberg_marquardt import descend
from extruder_models.flow.point import shear_stress_pa
from extruder_models.flow.screw import (
    UNFILLED_PERCENT,
    Centre,
    Coefficients,
    Departure,
    PerRevolution,
    SlippingScrew,
    screw_flow_cm3_min,
)

# Mean and standard deviation of each coefficient.
PRIORS = {
    # Added to the runs' own output per revolution: what slip and back flow take away.
    "drag": (0.2, 1.0),
    # Feeding and melting fall behind at speed, by little.
    "drag_speed": (0.0, 0.02),
    # Tadmor and Klein's (4 + n)/10 gives 0.23; plain drag flow gives none.
    "drag_n": (0.1, 0.2),
    "drag_temperature": (0.0, 0.0007),
    # From under 1% for a clean polyolefin to 20% for a heavily filled PVC.
    "slip": (math.log(0.03), 1.0),
    "slip_filler": (1.1, 0.5),
    # Navier's law has slip velocity ∝ stress^b, with b from 1 to 4. As a share of the screw's
    # velocity, that changes little with speed, and much with the melt's stiffness.
    "slip_speed": (0.25, 0.35),
    "slip_stress": (1.2, 0.9),
    # From a grooved barrel's few percent to a deep channel's third.
    "back": (math.log(0.12), 1.0),
    # Linear for a Newtonian melt, and steeper for one that thins.
    "back_power": (math.log(1.25), 0.3),
    "back_speed": (0.0, 0.1),
    # Tadmor and Klein's 1/(1 + 2n) gives −1.1; the Newtonian form gives none.
    "back_n": (-0.6, 0.9),
    "back_filler": (0.0, 0.005),
    "back_temperature": (0.0, 0.006),
}
# Standard deviations between compounds. Without a viscosity, stiffness may be off twofold.
OWN_WITH_VISCOSITY = Departure(0.01, 0.01, 0.05)
OWN_WITHOUT_VISCOSITY = Departure(0.03, 0.02, 0.5)
# A careful catch repeats to about 1%. The weights count as so many runs or compounds.
USUAL_SCATTER = 0.01
# Lots differ this much in consistency, which scatters most the runs with most back flow.
LOT_SCATTER = 0.03
SCATTER_WEIGHT = 2.0
OWN_WEIGHT = 1.0
# Student's t with these degrees of freedom lets one bad catch count for little.
TAIL_DEGREES = 8.0

ROUNDS = 6
STEPS_PER_ROUND = 8
DIFFERENCE_STEP = 1e-6
SHARED = len(Coefficients._fields)


def fit_per_revolution(runs: SteadyRuns) -> PerRevolution:
    cm3 = runs.flow_cm3_min / runs.speed_rpm
    return PerRevolution(cm3={m: float(cm3[runs.material == m].mean()) for m in runs.materials})


def fit_screw(runs: SteadyRuns) -> SlippingScrew:
    """The most probable law. Scatter and the spread between compounds are learned by evidence."""
    problem = _Posterior(runs)
    parameters = problem.mean
    with np.errstate(all="ignore"):
        for _ in range(ROUNDS):
            for point in islice(descend(problem, parameters, scaled=True), STEPS_PER_ROUND):
                parameters = point.parameters
            problem.reweigh(parameters)
    own = parameters[SHARED:].reshape(len(Departure._fields), -1).T.tolist()
    return SlippingScrew(
        centre=problem.centre,
        coefficients=Coefficients(*parameters[:SHARED].tolist()),
        departures={name: Departure(*row) for name, row in zip(runs.materials, own, strict=True)},
    )


@dataclass
class _Posterior:
    """Parameters are the shared coefficients, then each departure for every material."""

    runs: SteadyRuns

    def __post_init__(self) -> None:
        runs = self.runs
        self.points = points = runs.points()
        self.centre = Centre(
            speed_rpm=_geometric_mean(points.speed_rpm),
            pressure_bar=_geometric_mean(points.pressure_bar),
            stress_pa=_geometric_mean(shear_stress_pa(points)),
            n=points.n.mean(),
            filler_percent=points.filler_percent.mean(),
            temperature_c=points.temperature_c.mean(),
        )
        self.log_flow = np.log(runs.flow_cm3_min)
        self.compound = np.searchsorted(runs.materials, runs.material)

        shared = {name: np.array(PRIORS[name]) for name in Coefficients._fields}
        shared["drag"][0] += np.median(self.log_flow - np.log(runs.speed_rpm))
        filled = 1 + self.centre.filler_percent / UNFILLED_PERCENT
        shared["slip"][0] += shared["slip_filler"][0] * math.log(filled)
        means, spreads = np.array(list(shared.values())).T
        own = [
            OWN_WITH_VISCOSITY if runs.properties[name].viscosity else OWN_WITHOUT_VISCOSITY
            for name in runs.materials
        ]
        self.usual_own = np.array(own).T
        self.mean = np.concatenate([means, np.zeros(self.usual_own.size)])
        self.spread = np.concatenate([spreads, self.usual_own.ravel()])
        # Wide at first, so that the priors steer the early steps.
        self.scatter = 2 * USUAL_SCATTER
        self.weights = np.ones(len(runs))

    def misses(self, parameters: Floats) -> Floats:
        """ln(model / run), with a row for each row of parameters."""
        sets = np.atleast_2d(parameters)
        shared = Coefficients(*sets[:, :SHARED].T[:, :, None])
        own = sets[:, SHARED:].reshape(len(sets), len(Departure._fields), -1)[:, :, self.compound]
        flow = screw_flow_cm3_min(self.points, self.centre, shared, Departure(*own.swapaxes(0, 1)))
        return np.log(flow) - self.log_flow

    def cost(self, parameters: Floats) -> float:
        data = self.weights @ self.misses(parameters)[0] ** 2 / self.scatter**2
        return float(data + np.sum(((parameters - self.mean) / self.spread) ** 2))

    def normal_equations(self, parameters: Floats) -> tuple[Floats, Floats]:
        misses = self.misses(parameters)
        slopes = (
            self.misses(parameters + DIFFERENCE_STEP * np.eye(parameters.size)) - misses
        ) / DIFFERENCE_STEP
        weighted = slopes * self.weights / self.scatter**2
        curvature = weighted @ slopes.T + np.diag(self.spread**-2)
        return curvature, weighted @ misses[0] + (parameters - self.mean) / self.spread**2

    def reweigh(self, parameters: Floats) -> None:
        """MacKay's updates, in which a parameter counts as far as the runs determine it."""
        curvature, _ = self.normal_equations(parameters)
        determined = 1 - np.linalg.inv(curvature).diagonal() / self.spread**2
        squares = self.misses(parameters)[0] ** 2
        free = max(len(squares) - determined.sum(), 0.0)
        total = self.weights @ squares + SCATTER_WEIGHT * USUAL_SCATTER**2
        self.scatter = math.sqrt(total / (free + SCATTER_WEIGHT))
        stiffer = parameters.copy()
        stiffer[-len(self.runs.materials) :] += LOT_SCATTER
        from_lots = (self.misses(stiffer) - self.misses(parameters))[0] ** 2
        shares = (USUAL_SCATTER**2 + from_lots) / USUAL_SCATTER**2
        shares /= shares.mean()
        tails = (TAIL_DEGREES + 1) / (TAIL_DEGREES + squares / shares / self.scatter**2)
        self.weights = tails / shares

        shape = self.usual_own.shape
        sizes = (parameters[SHARED:].reshape(shape) / self.usual_own) ** 2
        counts = determined[SHARED:].reshape(shape).sum(axis=1)
        growth = np.sqrt((sizes.sum(axis=1) + OWN_WEIGHT) / (counts + OWN_WEIGHT))
        self.spread[SHARED:] = (self.usual_own * growth[:, None]).ravel()


def _geometric_mean(values: Floats) -> float:
    return float(np.exp(np.log(values).mean()))
