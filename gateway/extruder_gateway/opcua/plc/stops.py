"""Holds on to a STOP until the source shows life.

What found it, a heartbeat or the signals' past, is lost to a restart and can be to a reload. A new
session then reads the same old values, and nothing about them says that they are stale.
"""

from dataclasses import replace

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.plc_memory import Stop
from extruder_gateway.opcua.plc.line_source import STOP_VERDICTS, LineSource
from extruder_gateway.opcua.plc.points import SignalPoint

# These change neither which tag is read, nor the number that it gives.
_BESIDE_THE_READING = {"source", "column", "alarm_high", "alarm_low", "after_screen", "decimals"}


class Stops:
    def __init__(self, kept: dict[str, Stop], sources: list[LineSource]) -> None:
        """`kept` is changed in place, so that it is saved with the line's state."""
        self._kept = kept
        before = kept.copy()
        kept.clear()
        names = {_name(source) for source in sources}
        renamed = {stop.endpoint: stop for name, stop in before.items() if name not in names}
        for source in sources:
            if stop := before.get(_name(source)) or renamed.get(source.link.endpoint):
                kept[_name(source)] = stop

    def outage(self, source: LineSource, found: NoReading | None) -> NoReading | None:
        """`found` is what the source's own checks say just now."""
        name = _name(source)
        stop = self._kept.get(name)
        if found and found in STOP_VERDICTS:
            if stop is None or stop.reason != found.reason:
                self._kept[name] = Stop(source.link.endpoint, found.reason, _readings(source))
            return found
        if stop is None or (found and found.absence is Absence.NO_CONNECTION):
            return found
        if found is None:
            readings = _readings(source)
            beats = source.heartbeat is not None and source.heartbeat.problem is None
            if beats or any(stop.readings.get(tag, now) != now for tag, now in readings.items()):
                del self._kept[name]
                return None
            # A tag's first value is no sign of life, but its next is.
            self._kept[name] = replace(stop, readings=stop.readings | readings)
        return NoReading(Absence.NO_CONNECTION, stop.reason)

    def new_peaks(self, source: LineSource) -> dict[str, float]:
        """Takes them all. The value at which the source stopped is none, when it is read again."""
        stop = self._kept.get(_name(source))
        return {
            name: peak
            for name, point in source.signals.items()
            if point.watch_closely and (peak := point.take_peak()) is not None
            if stop is None or stop.readings.get(_tag(point)) != peak
        }


def _name(source: LineSource) -> str:
    return source.name or ""


def _readings(source: LineSource) -> dict[str, float]:
    points = source.signs_of_life.values()
    return {_tag(p): p.reading for p in points if isinstance(p.reading, float)}


def _tag(point: SignalPoint) -> str:
    return point.tag.config.model_dump_json(exclude=_BESIDE_THE_READING, exclude_defaults=True)
