"""What is published for each pressure."""

from extruder_gateway.core.declaration import OutputGroup, declares_outputs, output
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, Kind, Origin, Source, Value


@declares_outputs
class PressureOutputs:
    measured: Value = output("The transducer's reading", "bar", decimals=2, origin=Origin.MEASURED)
    network: Value = output(
        "The trained network's estimate, from the machine's inputs alone", "bar", decimals=1
    )
    estimated: Value = output(
        "What would stand in if this transducer failed now", "bar", decimals=2
    )
    uncertainty: Value = output(
        "The estimate is within this much of the true pressure, 95 times in 100", "bar", decimals=1
    )
    rehearsed_error: Value = output(
        "The typical (RMS) error to expect if this transducer failed now", "bar", decimals=1
    )
    best: Value = output(
        "For the HMI: the reading while it can be believed, and otherwise the estimate",
        "bar",
        decimals=2,
        origin=Origin.BY_SOURCE,
        in_overview=True,
    )
    source: Value = output("Where Best comes from", Source, in_overview=True)
    health: Value = output("The transducer's health, by NAMUR NE 107", Health, in_overview=True)
    reason: Value = output("What is wrong with the transducer, in words", Kind.TEXT)


def pressure_group(pressure: PressureSignal) -> OutputGroup[PressureOutputs]:
    return OutputGroup(PressureOutputs, pressure.name, {"bar": (pressure.low, pressure.high)})
