"""Simulated runs and trained models, kept in a folder so that a rerun costs only the cycle."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import extruder_sim
from extruder_models.pressure import PressureModel
from extruder_sim.scenario import Scenario
from extruder_sim.signals import PRESSURES
from extruder_sim.simulation import run
from testbed.campaign.plants import INPUTS, Plant

_SIGNALS = (*INPUTS, *PRESSURES)


class Simulated(NamedTuple):
    """A value a second for each signal. NaN is a Bad status."""

    readings: dict[str, np.ndarray]
    true: dict[str, np.ndarray]


def simulate(scenario: Scenario) -> Simulated:
    return _named(_table(scenario))


def simulated(scenario: Scenario, folder: Path) -> Simulated:
    path = folder / "runs" / f"{_key(scenario.model_dump_json())}.f64"
    if not path.exists():
        _write(path, _table(scenario).tobytes())
    return _named(np.fromfile(path).reshape(2, len(_SIGNALS), -1))


def _table(scenario: Scenario) -> np.ndarray:
    steps = list(run(scenario))
    layers = [step.readings for step in steps], [step.true for step in steps]
    return np.array([[[row.get(n) for row in layer] for n in _SIGNALS] for layer in layers], float)


def _named(table: np.ndarray) -> Simulated:
    return Simulated(*(dict(zip(_SIGNALS, layer, strict=True)) for layer in table))


def trained_model(plant: Plant, folder: Path) -> PressureModel:
    """A change to training does not renew these. Delete `models` in the folder for that."""
    runs = plant.training_runs()
    key = _key(plant.layout, *(scenario.model_dump_json() for scenario in runs))
    path = folder / "models" / f"{plant.name}-{key}.json"
    if not path.exists():
        _write(path, _train(plant, runs, folder).model_dump_json().encode())
    return PressureModel.model_validate_json(path.read_bytes())


def _train(plant: Plant, runs: list[Scenario], folder: Path) -> PressureModel:
    # These take seconds to import, which a rerun is spared.
    from extruder_gateway.training.pressure.recordings import Recording
    from extruder_gateway.training.pressure.trainer import train_pressure

    recordings = []
    for scenario in runs:
        readings = simulated(scenario, folder).readings
        signals = {name: readings[name] for name in plant.signals}
        time_s = np.arange(scenario.duration_s, dtype=float)
        recordings.append(Recording(f"plant {plant.name}", time_s, signals, simulated=True))
    return train_pressure(plant.settings(), recordings, quick=True).model


def _key(*texts: str) -> str:
    return hashlib.sha256(_simulator_source() + "".join(texts).encode()).hexdigest()[:20]


@cache
def _simulator_source() -> bytes:
    files = sorted(Path(extruder_sim.__file__).parent.rglob("*.py"))
    return b"".join(path.read_bytes() for path in files)


def _write(path: Path, content: bytes) -> None:
    """Another process never sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
