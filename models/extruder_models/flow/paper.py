"""The tube paper's flow laws that can be served. All give cm³/min."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from extruder_models.arrays import Floats
from extruder_models.flow.point import Number, OperatingPoint
from extruder_models.record import Record

FEATURES = 5
Features = Annotated[list[float], Field(min_length=FEATURES, max_length=FEATURES)]


def tadmor_klein_cm3_min(point: OperatingPoint[Number], alpha: float, beta: float) -> Number:
    """Tadmor and Klein (1970): drag flow less back flow of a power-law melt that does not slip."""
    viscosity: Number = point.consistency * point.speed_rpm ** (point.n - 1)
    drag = (4 + point.n) / 10 * alpha * point.speed_rpm
    return drag - beta * point.pressure_bar / ((1 + 2 * point.n) * viscosity)


def wall_slip_cm3_min(
    point: OperatingPoint[Number], gripping_rpm: Number, alpha: float, beta: float
) -> Number:
    """Drag flow less back flow, at the speed N′ = N − k·N^δ that slip leaves."""
    viscosity: Number = point.consistency * gripping_rpm ** (point.n - 1)
    return alpha * gripping_rpm - beta * point.pressure_bar / viscosity


class TadmorKlein(Record):
    kind: Literal["tadmor-klein"] = "tadmor-klein"
    alpha: float
    beta: float

    def flow_cm3_min(self, point: OperatingPoint[float], material: str | None) -> float:
        return tadmor_klein_cm3_min(point, self.alpha, self.beta)


class WallSlip(Record):
    kind: Literal["wall-slip"] = "wall-slip"
    alpha: float
    beta: float
    k: float
    delta: float = Field(ge=0, le=5)

    def flow_cm3_min(self, point: OperatingPoint[float], material: str | None) -> float:
        gripping_rpm = point.speed_rpm - self.k * point.speed_rpm**self.delta
        if gripping_rpm <= 0:
            return 0.0
        return wall_slip_cm3_min(point, gripping_rpm, self.alpha, self.beta)


class MinMax(Record):
    """Maps each input's training range to [0, 1]."""

    scale: Features
    offset: Features

    def apply(self, point: OperatingPoint[float]) -> Floats:
        scaled: Floats = np.array(point[:FEATURES]) * self.scale + self.offset
        return scaled


class PolynomialRidge(Record):
    kind: Literal["ridge"] = "ridge"
    scaling: MinMax
    powers: list[Features] = Field(min_length=1)
    """A row for each term, with the power of each input in it."""
    weights: list[float]
    intercept: float

    @model_validator(mode="after")
    def _terms_fit(self) -> Self:
        if len(self.powers) != len(self.weights):
            raise ValueError("each term needs one weight. Train the model again.")
        return self

    @cached_property
    def _powers(self) -> Floats:
        return np.array(self.powers)

    def flow_cm3_min(self, point: OperatingPoint[float], material: str | None) -> float:
        terms = (self.scaling.apply(point) ** self._powers).prod(axis=1)
        return float(terms.dot(self.weights)) + self.intercept


class SupportVectors(Record):
    """Support-vector regression with the kernel (γ·x·x′ + 1)^degree."""

    kind: Literal["svr"] = "svr"
    scaling: MinMax
    gamma: float
    degree: int = Field(ge=1, le=5)
    vectors: list[Features]
    weights: list[float]
    intercept: float

    @model_validator(mode="after")
    def _vectors_fit(self) -> Self:
        if len(self.vectors) != len(self.weights):
            raise ValueError("each support vector needs one weight. Train the model again.")
        return self

    @cached_property
    def _vectors(self) -> Floats:
        return np.array(self.vectors).reshape(-1, FEATURES)

    def flow_cm3_min(self, point: OperatingPoint[float], material: str | None) -> float:
        kernel = (self.gamma * self._vectors.dot(self.scaling.apply(point)) + 1) ** self.degree
        return float(kernel.dot(self.weights)) + self.intercept
