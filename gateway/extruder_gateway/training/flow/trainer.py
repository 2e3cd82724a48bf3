"""Compares the flow models on a line's runs, and builds the one to serve."""

from dataclasses import dataclass

from extruder_gateway.errors import UserError
from extruder_gateway.training.flow.runs import RunFiles
from extruder_gateway.training.provenance import trained_now
from extruder_models.fitting.flow.candidates import CANDIDATES, PER_REVOLUTION, SCREW, Candidate
from extruder_models.fitting.flow.comparison import Score, choose
from extruder_models.fitting.flow.model import build_model
from extruder_models.flow.model import FlowModel


@dataclass(frozen=True)
class FlowTraining:
    files: RunFiles
    scores: list[Score]
    chosen: Score
    forced: bool
    model: FlowModel


def entrants(files: RunFiles, serve: str | None, quick: bool) -> list[Candidate]:
    runs = len(files.runs)
    if serve is not None and runs < CANDIDATES[serve].fewest_runs:
        raise UserError(
            f"--serve {serve} needs {CANDIDATES[serve].fewest_runs} runs, and there are {runs}. "
            "Add runs, or leave the option out."
        )
    if not files.has_pressure:
        if serve not in (None, PER_REVOLUTION.name):
            raise UserError(
                f"--serve {serve} needs a pressure. Give `flow.pressure` in the config, or leave "
                "the option out."
            )
        return [PER_REVOLUTION]
    possible = [c for c in CANDIDATES.values() if runs >= c.fewest_runs]
    if quick:
        return [c for c in possible if c is SCREW or c.name == serve] or possible
    return possible


def finish(files: RunFiles, scores: list[Score], pressure: str, serve: str | None) -> FlowTraining:
    forced = [s for s in scores if s.candidate.name == serve]
    chosen = forced[0] if forced else choose(scores, files.runs)
    model = build_model(
        files.runs,
        chosen,
        pressure,
        trained_now(files.sources, simulated=files.simulated),
        has_pressure=files.has_pressure,
        has_temperature=files.has_temperature,
    )
    return FlowTraining(files, scores, chosen, bool(forced), model)
