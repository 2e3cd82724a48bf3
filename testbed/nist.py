"""NIST's lower-difficulty nonlinear regression problems, solved by our optimiser."""

import re
from pathlib import Path

import numpy as np

from extruder_models.fitting.levenberg_marquardt import least_squares


def chwirut(b, x):
    return np.exp(-b[0] * x) / (b[1] + b[2] * x)


def gauss(b, x):
    peaks = (b[i] * np.exp(-((x - b[i + 1]) ** 2) / b[i + 2] ** 2) for i in (2, 5))
    return b[0] * np.exp(-b[1] * x) + sum(peaks)


CURVES = {
    "Misra1a": lambda b, x: b[0] * (1 - np.exp(-b[1] * x)),
    "Chwirut2": chwirut,
    "Chwirut1": chwirut,
    "Lanczos3": lambda b, x: sum(b[i] * np.exp(-b[i + 1] * x) for i in (0, 2, 4)),
    "Gauss1": gauss,
    "Gauss2": gauss,
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
}


def correct_digits(folder: Path, name: str, start: int) -> tuple[float, float]:
    """Of the worst parameter and of the sum of squares. NIST certifies 11."""
    text = (folder / f"{name}.dat").read_text()
    table = np.loadtxt(re.findall(r"^\s*b\d+\s*=(.*)$", text, re.MULTILINE))
    y, x = np.loadtxt(text.rpartition("Data:")[2].splitlines()[1:]).T
    certified_cost = float(re.findall(r"Residual Sum of Squares:\s*(\S+)", text)[0])
    fit = least_squares(lambda b: CURVES[name](b, x) - y, table[:, start])
    errors = np.abs(fit.parameters / table[:, 2] - 1).max(), abs(fit.cost / certified_cost - 1)
    return tuple(-np.log10(np.maximum(errors, 1e-11)))
