"""The table of a line's outputs and alarms."""

from collections.abc import Mapping, Sequence

from extruder_gateway.core.alarms import OVERPRESSURE, AlarmKind, kind_and_subject
from extruder_gateway.core.declaration import OutputGroup, declared, declares_outputs, output
from extruder_gateway.core.feed_monitor import shows_feed
from extruder_gateway.core.pressure.outputs import PressureOutputs, pressure_group
from extruder_gateway.core.product.outputs import (
    PRODUCT_SUBJECTS,
    ProductResult,
    ProductTable,
    product_alarms,
)
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.values import Kind, LineState, Origin, Output, Source, Value

LINE_ALARMS = (
    AlarmKind.PlcDisconnected,
    AlarmKind.CycleFailed,
    AlarmKind.StateLost,
    AlarmKind.StorageFailed,
    AlarmKind.CertificateExpiring,
)


@declares_outputs
class LineOutputs:
    state: Value = output("What the line is doing", LineState, in_overview=True)
    in_training_range: Value = output(
        "Whether the models were trained on settings like the present ones", Kind.FLAG
    )
    pressure_model_stale: Value = output(
        "Whether the line has moved away from what its pressure model learned", Kind.FLAG
    )
    heartbeat: Value = output(
        "Rises by one each second, to show that the gateway is alive", Kind.COUNT
    )
    alarms: Value = output("Active alarms, separated by spaces", Kind.TEXT)


class OutputTable:
    """Puts all of a line's outputs, and each cycle's values, in one order."""

    def __init__(self, settings: LineSettings) -> None:
        self._pressures = {name: pressure_group(p) for name, p in settings.pressures.items()}
        self._product = ProductTable(settings.product) if settings.product else None
        self._line = OutputGroup(LineOutputs)
        groups = (*self._pressures.values(), self._product, self._line)
        self.outputs = (
            *(each for group in groups if group for each in group.outputs),
            *(signal.output for signal in settings.watched.values()),
        )

    def values(
        self,
        pressures: Mapping[str, PressureOutputs],
        product: ProductResult | None,
        line: LineOutputs,
        watched: Sequence[Value],
    ) -> list[Value]:
        values: list[Value] = []
        for name, group in self._pressures.items():
            values += group.values(pressures[name])
        if self._product and product:
            values += self._product.values(product)
        values += self._line.values(line)
        values += watched
        return values


def outputs_of(settings: LineSettings) -> tuple[Output, ...]:
    return OutputTable(settings).outputs


def alarms_of(settings: LineSettings) -> tuple[tuple[AlarmKind, str], ...]:
    """Every alarm that the line can raise, as its kind and subject."""
    alarms = [(kind, "") for kind in LINE_ALARMS]
    if settings.pressures:
        alarms.append((AlarmKind.ScreenClogging, ""))
    if shows_feed(settings):
        alarms.append((AlarmKind.FeedLost, ""))
    if settings.pressure_model is not None:
        alarms.append((AlarmKind.OutsideTrainingRange, ""))
    for name, pressure in settings.pressures.items():
        if pressure.alarm_high is not None:
            alarms += [(kind, name) for kind in sorted(OVERPRESSURE)]
        if pressure.alarm_low is not None:
            alarms.append((AlarmKind.LowPressure, name))
        alarms += [(AlarmKind.TransducerFailed, name), (AlarmKind.TransducerSuspect, name)]
    alarms += [(AlarmKind.InputFailed, name) for name in settings.inputs]
    alarms += [(kind, name) for name, each in settings.watched.items() for kind in each.alarms]
    return (*alarms, *(product_alarms(settings.product) if settings.product else ()))


# A row of the history knows its outputs by name alone, and may be older than the config.

_OF_PRESSURE = declared(PressureOutputs)
_OF_SUBJECT = {subject: declared(cls) for subject, cls in PRODUCT_SUBJECTS.items()}


def source_of(name: str, row: Mapping[str, Value]) -> Source | None:
    """Whether a number was measured or estimated. None for one that the config gives."""
    subject, _, member = name.rpartition(".")
    found = _OF_SUBJECT.get(subject, {}).get(member) or _OF_PRESSURE.get(member)
    origin = found.origin if found else Origin.ESTIMATED
    if origin is Origin.CONFIGURED:
        return None
    if row[name].value is None:
        return Source.Unavailable
    source = row.get(f"{subject}.Source")
    if origin is Origin.BY_SOURCE and source is not None and source.value == Source.Measured:
        return Source.Measured
    return Source.Measured if origin is Origin.MEASURED else Source.Estimated


def is_pressure(signal: str, row: Mapping[str, Value]) -> bool:
    """Or a watched tag: either has an output for its reading, and an input has none."""
    return f"{signal}.Measured" in row


def heartbeat_in(row: Mapping[str, Value]) -> int:
    return int(row["Heartbeat"].value or 0)


def overpressures_in(row: Mapping[str, Value]) -> list[tuple[AlarmKind, str]]:
    names = str(row["Alarms"].value).split()
    return [kind_and_subject(name) for name in names if name.partition(":")[0] in OVERPRESSURE]
