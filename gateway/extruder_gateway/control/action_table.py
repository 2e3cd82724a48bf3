"""The table of what an operator can do. It drives the OPC UA methods and the page's forms."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.control.parameters import Parameter, ParameterKind
from extruder_gateway.core import actions
from extruder_gateway.core.signals import MANDREL_TURNS, OUTER_DIAMETER


@dataclass(frozen=True, slots=True)
class ActionForm:
    name: str
    label: str
    """On its button."""
    title: str
    """In the records and the trend, once it is done."""
    description: str
    parameters: tuple[Parameter, ...]
    make: Callable[..., actions.Action]
    """Takes the parameters in their order."""
    offered: Callable[[LiveLine], bool] = lambda line: True
    which_sample: Parameter | None = None
    """A last parameter that the page always gives, and that HMIs do not have."""


@dataclass(frozen=True, slots=True)
class DemoControl:
    """A button that the demo adds to the page. It acts on the simulator, and leaves no record."""

    label: str
    press: Callable[[], Awaitable[None]]


def _sets_mandrel(line: LiveLine) -> bool:
    mandrel = line.config.inputs.get(MANDREL_TURNS)
    return mandrel is not None and mandrel.node is None


def _products(line: LiveLine) -> list[str]:
    return list(line.settings.product.products) if line.settings.product else []


def _selects_product(line: LiveLine) -> bool:
    return bool(_products(line)) and line.config.product_tag is None


def _has_flow(line: LiveLine) -> bool:
    return line.settings.product is not None


def _has_tube(line: LiveLine) -> bool:
    return _has_flow(line) and line.config.tube is not None


def _has_laser(line: LiveLine) -> bool:
    return _has_tube(line) and OUTER_DIAMETER in line.config.inputs


def _has_pressures(line: LiveLine) -> bool:
    return bool(line.settings.pressures)


def _pressures(line: LiveLine) -> list[str]:
    return list(line.settings.pressures)


def _active_alarms(line: LiveLine) -> list[str]:
    return [alarm.name for alarm in line.cycle.active_alarms]


def _number(name: str, label: str, unit: str, default: float | None = None) -> Parameter:
    return Parameter(name, ParameterKind.NUMBER, label, unit, default)


def _on_transducer(
    name: str, label: str, title: str, description: str, make: Callable[[str], actions.Action]
) -> ActionForm:
    pressure = Parameter("pressure", ParameterKind.TEXT, "Transducer", choices=_pressures)
    return ActionForm(name, label, title, description, (pressure,), make, _has_pressures)


_GRAMS = _number("grams", "Weight", "g")
_MINUTES_AGO = _number("minutes_ago", "Taken how long ago", "min", 0.0)
_CONFIRMED = Parameter("confirmed", ParameterKind.FLAG, "Confirmed", default=False)
_ALARM = Parameter("alarm", ParameterKind.TEXT, "Alarm", choices=_active_alarms)

_TABLE = (
    ActionForm(
        "SetMandrel",
        "Set the mandrel",
        "Mandrel set",
        "Tells the gateway the mandrel's position, for which the PLC has no tag.",
        (_number("turns", "Mandrel", "turns"),),
        actions.MandrelSet,
        _sets_mandrel,
    ),
    ActionForm(
        "SelectProduct",
        "Select the product",
        "Product selected",
        "Sets the material, die and tolerances.",
        (Parameter("product", ParameterKind.TEXT, "Product", choices=_products),),
        actions.ProductSelected,
        _selects_product,
    ),
    ActionForm(
        "EnterWeighedLength",
        "Enter a weighed length",
        "Weighed length",
        "Corrects the flow by a weighed piece of tube. Say how long ago it passed the laser.",
        (_number("length_m", "Length", "m"), _GRAMS, _MINUTES_AGO, _CONFIRMED),
        lambda metres, grams, minutes, sure: actions.LengthWeighed(
            metres, grams, 60 * minutes, sure
        ),
        _has_tube,
    ),
    ActionForm(
        "EnterTimedCatch",
        "Enter a timed catch",
        "Timed catch",
        "Corrects the flow by melt caught at the die. Say how long ago the catch ended.",
        (_GRAMS, _number("seconds", "Duration", "s"), _MINUTES_AGO, _CONFIRMED),
        lambda grams, seconds, minutes, sure: actions.CatchWeighed(
            grams, seconds, 60 * minutes, sure
        ),
        _has_flow,
    ),
    ActionForm(
        "EnterMeasuredWall",
        "Enter a measured wall",
        "Measured wall",
        "Corrects the flow by the mean wall around a piece. Say how long ago it passed the laser.",
        (_number("wall_mm", "Wall", "mm"), _MINUTES_AGO, _CONFIRMED),
        lambda mm, minutes, sure: actions.WallMeasured(mm, 60 * minutes, sure),
        _has_laser,
    ),
    ActionForm(
        "EnterMeasuredInnerDiameter",
        "Enter a measured inner diameter",
        "Measured inner diameter",
        "Corrects the flow by a piece's mean bore. Say how long ago it passed the laser.",
        (_number("inner_diameter_mm", "Inner diameter", "mm"), _MINUTES_AGO, _CONFIRMED),
        lambda mm, minutes, sure: actions.InnerDiameterMeasured(mm, 60 * minutes, sure),
        _has_laser,
    ),
    ActionForm(
        "EnterMeasuredLength",
        "Enter a measured length",
        "Measured length",
        "Calibrates the line speed by a piece's length on the tape and on the encoder.",
        (
            _number("measured_m", "Length by tape", "m"),
            _number("indicated_m", "Length by encoder", "m"),
            _CONFIRMED,
        ),
        actions.LengthMeasured,
        _has_tube,
    ),
    ActionForm(
        "UndoSample",
        "Undo a sample",
        "Sample undone",
        "Takes back one entry, and the others keep their effect. An HMI takes back the latest.",
        (),
        actions.SampleUndone,
        _has_flow,
        Parameter("number", ParameterKind.NUMBER, "Sample"),
    ),
    ActionForm(
        "RecordScreenChange",
        "Record a screen change",
        "Screen change",
        "Pressure levels are learned afresh.",
        (),
        actions.ScreenChanged,
    ),
    ActionForm(
        "RecordDieChange",
        "Record a die change",
        "Die change",
        "Pressure levels are learned afresh.",
        (),
        actions.DieChanged,
    ),
    ActionForm(
        "RecordMaterialChange",
        "Record a material change",
        "Material change",
        "Pressure levels are learned afresh, as for a new batch or blend.",
        (),
        actions.MaterialChanged,
    ),
    _on_transducer(
        "TakeOutOfService",
        "Take a transducer out of service",
        "Taken out of service",
        "Its reading is ignored. If the transducer is covered, an estimate takes its place.",
        partial(actions.TransducerServiceSet, in_service=False),
    ),
    _on_transducer(
        "ReturnToService",
        "Return a transducer to service",
        "Returned to service",
        "Its reading is judged again.",
        partial(actions.TransducerServiceSet, in_service=True),
    ),
    _on_transducer(
        "RecordTransducerReplaced",
        "Record a new transducer",
        "New transducer",
        "The old one's faults are forgotten.",
        actions.TransducerReplaced,
    ),
    _on_transducer(
        "RecordTransducerRezeroed",
        "Record a re-zeroed transducer",
        "Re-zeroed",
        "The step in its reading is not taken for a fault.",
        actions.TransducerRezeroed,
    ),
    ActionForm(
        "Acknowledge",
        "Acknowledge an alarm",
        "Acknowledged",
        "Records that someone has seen it.",
        (_ALARM,),
        actions.AlarmAcknowledged,
    ),
    ActionForm(
        "Shelve",
        "Shelve an alarm",
        "Shelved",
        "Silences it for a time; 0 minutes ends that. Overpressure alarms cannot be shelved.",
        (_ALARM, _number("minutes", "Duration", "min")),
        lambda alarm, minutes: actions.AlarmShelved(alarm, 60 * minutes),
    ),
)
ACTIONS = {action.name: action for action in _TABLE}


def actions_for(line: LiveLine, units: Units = STANDARD_UNITS) -> list[ActionForm]:
    return [
        replace(action, parameters=tuple(each.in_units(units) for each in action.parameters))
        for action in _TABLE
        if action.offered(line)
    ]
