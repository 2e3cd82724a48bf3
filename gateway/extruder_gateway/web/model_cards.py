"""The models that a line runs, with their errors on data that they never saw."""

from dataclasses import dataclass

from extruder_gateway.config.plant_units import PlantUnit, Units
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import FEEDER_THROUGHPUT, WALL_THICKNESS
from extruder_models.flow.model import FlowModel
from extruder_models.pressure import PressureModel
from extruder_models.record import Provenance

UNTRAINED = (
    "No trained model. The gateway learns the line by itself, and covers a transducer after a few "
    "minutes of production. Training is optional, and adds the network."
)
FLOW_UNKNOWN = "No model: enter a timed catch to get a first figure."
FLOW_MEASURED = "No model. The gateway learns the flow from the feeder or the wall gauge."


@dataclass(frozen=True, slots=True)
class ModelCard:
    title: str
    notes: list[str]
    trained: float | None = None
    simulated: bool = False
    errors: list[list[str]] | None = None
    """A table, with its heading first."""


def model_cards(settings: LineSettings, units: Units) -> list[ModelCard]:
    cards = []
    if settings.pressure_model is not None:
        cards.append(_pressure_card(settings.pressure_model, units))
    elif settings.pressures:
        cards.append(ModelCard("Pressure", [UNTRAINED]))
    if settings.product is not None and settings.product.model is not None:
        cards.append(_flow_card(settings.product.model, units))
    elif settings.product is not None:
        is_measured = bool(settings.inputs.keys() & {FEEDER_THROUGHPUT, WALL_THICKNESS})
        cards.append(ModelCard("Flow", [FLOW_MEASURED if is_measured else FLOW_UNKNOWN]))
    return cards


def _pressure_card(model: PressureModel, units: Units) -> ModelCard:
    to = units.of("bar")
    errors = [[f"Held-out RMSE, {to.unit}", "Estimate", "Network"]] + [
        [name, _figure(model.blind_rmse_bar.get(name), to), _figure(network_bar, to)]
        for name, network_bar in model.networks[0].held_out_rmse_bar.items()
    ]
    notes = [
        f"{name} is set aside: {units.text(reason)}" for name, reason in model.set_aside.items()
    ]
    return _card("Pressure", model.provenance, notes, errors)


def _flow_card(model: FlowModel, units: Units) -> ModelCard:
    to = units.of("cm³/min")
    held_out = model.held_out_rmse_cm3_min
    errors = [
        ["Held-out RMSE", to.unit],
        ["Runs left out", _figure(held_out.runs, to)],
        ["Speeds left out", _figure(held_out.speeds, to)],
        ["Materials left out", _figure(held_out.materials, to)],
    ]
    notes = [f"95% interval ±{model.uncertainty:.1%} on {', '.join(model.materials)}"]
    return _card("Flow", model.provenance, notes, errors)


def _card(title: str, origin: Provenance, notes: list[str], errors: list[list[str]]) -> ModelCard:
    return ModelCard(title, notes, origin.trained_at.timestamp(), origin.simulated, errors)


def _figure(error: float | None, to: PlantUnit) -> str:
    return "not tested" if error is None else to.number(error, 1 if error >= 1 else 2)
