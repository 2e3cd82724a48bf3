"""What is published for each pressure."""

from extruder_gateway.core.declaration import OutputGroup, declares_outputs, output
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, Kind, Origin, Source, Value


@declares_outputs
class PressureOutputs:
    measured: Value = output("The transducer's reading", "bar", decimals=2, origin=Origin.MEASURED)
    network: Value = output(
        "The neural network alone, from the machine's inputs", "bar", decimals=1
    )
    estimated: Value = output(
        "The best estimate without this transducer's present reading", "bar", decimals=2
    )
    uncertainty: Value = output("Half-width of the estimate's 95% interval", "bar", decimals=1)
    rehearsed_error: Value = output(
        "What an outage would cost now: the RMS error of recent rehearsals", "bar", decimals=1
    )
    best: Value = output(
        "For the HMI: measured while that can be believed, else estimated",
        "bar",
        decimals=2,
        origin=Origin.BY_SOURCE,
        in_overview=True,
    )
    source: Value = output("Where Best comes from", Source, in_overview=True)
    health: Value = output("The transducer's health, by NAMUR NE 107", Health, in_overview=True)
    reason: Value = output("Why the health is what it is", Kind.TEXT)


def pressure_group(pressure: PressureSignal) -> OutputGroup[PressureOutputs]:
    return OutputGroup(PressureOutputs, pressure.name, {"bar": (pressure.low, pressure.high)})
