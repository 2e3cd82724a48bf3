"""The table of a line's outputs and alarms."""

from enum import IntEnum

from extruder_gateway.core.alarms import OVERPRESSURE, AlarmKind
from extruder_gateway.core.product.sensor import product_alarms, product_outputs
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, Kind, LineState, Output, Source


def _choice(name: str, description: str, choices: type[IntEnum]) -> Output:
    return Output(name, Kind.CHOICE, description, labels=tuple(choice.name for choice in choices))


LINE_OUTPUTS = (
    _choice("State", "What the line is doing", LineState),
    Output("InTrainingRange", Kind.FLAG, "Whether the models know this operating point"),
    Output("Heartbeat", Kind.COUNT, "Counts cycles"),
    Output("Alarms", Kind.TEXT, "Active alarms, separated by spaces"),
)
LINE_ALARMS = (AlarmKind.PlcDisconnected, AlarmKind.StorageFailed, AlarmKind.CertificateExpiring)


def pressure_outputs(pressure: PressureSignal) -> tuple[Output, ...]:
    def number(name: str, description: str, decimals: int) -> Output:
        scale = (pressure.low, pressure.high)
        return Output(f"{pressure.name}.{name}", Kind.NUMBER, description, "bar", scale, decimals)

    return (
        number("Measured", "The transducer's reading", 2),
        number("Network", "The neural network alone, from the machine's inputs", 1),
        number("Estimated", "The best estimate without this transducer's present reading", 2),
        number("Uncertainty", "Half-width of the estimate's 95% interval", 1),
        number("Best", "For the HMI: measured while that can be believed, else estimated", 2),
        _choice(f"{pressure.name}.Source", "Where Best comes from", Source),
        _choice(f"{pressure.name}.Health", "The transducer's health, by NAMUR NE 107", Health),
        Output(f"{pressure.name}.Reason", Kind.TEXT, "Why the health is what it is"),
    )


def outputs_of(settings: LineSettings) -> tuple[Output, ...]:
    pressures = (o for pressure in settings.pressures.values() for o in pressure_outputs(pressure))
    product = product_outputs(settings.product) if settings.product else ()
    return (*pressures, *product, *LINE_OUTPUTS)


def alarms_of(settings: LineSettings) -> tuple[tuple[AlarmKind, str], ...]:
    """Every alarm that the line can raise, as its kind and subject."""
    alarms = [(kind, "") for kind in LINE_ALARMS]
    if settings.pressure_model is not None:
        alarms += [(AlarmKind.ScreenClogging, ""), (AlarmKind.OutsideTrainingRange, "")]
    for name, pressure in settings.pressures.items():
        if pressure.alarm_high is not None:
            alarms += [(kind, name) for kind in sorted(OVERPRESSURE)]
        alarms += [(AlarmKind.TransducerFailed, name), (AlarmKind.TransducerSuspect, name)]
    alarms += [(AlarmKind.InputFailed, name) for name in settings.inputs]
    return (*alarms, *(product_alarms(settings.product) if settings.product else ()))
