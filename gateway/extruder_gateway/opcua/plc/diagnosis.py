"""Connects as the service would, and says what it finds."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.frame import NoReading
from extruder_gateway.opcua.plc.line_source import LineSource
from extruder_gateway.opcua.plc.points import WAITING, PlcPoint, ProductPoint, SignalPoint
from extruder_gateway.opcua.plc.reader import PlcReader
from extruder_gateway.opcua.plc.structures.part import kind_of
from extruder_gateway.opcua.plc.subscription import CLOSE_SAMPLING_S
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.text import quoted

# A server that has given values for this long is not still loading its tags.
LATE_TAG_S = 1.0

_REMEDIES = {
    "an array": "Name the element with `index`, counting from 0.",
    "a structure": "Name the member with `member`; `discover --list` shows them.",
}


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "PROBLEM"


@dataclass(frozen=True, slots=True)
class CheckFinding:
    subject: str
    verdict: Verdict
    text: str
    reading: float | str | None = None
    """Of a tag that can be read: its value in the standard unit, or the product."""


async def diagnose(
    config: GatewayConfig, timing: Timing | None = None
) -> dict[str, list[CheckFinding]]:
    """By line."""
    timing = timing or Timing()
    reader = PlcReader(config, timing)
    sources = [source for line in reader.sources.values() for source in line]
    longest_s = timing.handshake_s + timing.first_value_s
    longest_s += max(source.config.heartbeat_timeout_s for source in sources)
    async with asyncio.TaskGroup() as tasks:
        reading = tasks.create_task(reader.run())
        with suppress(TimeoutError):
            async with asyncio.timeout(longest_s):
                while not all(map(_is_settled, sources)):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
        findings = {
            name: [finding for source in line for finding in _of_source(source, config)]
            for name, line in reader.sources.items()
        }
        reading.cancel()
    return findings


def _is_settled(source: LineSource) -> bool:
    if source.link.failure or not source.link.is_settled:
        return source.link.is_settled
    if source.link.problem:
        return True
    now_s = time.monotonic()
    serves = any(now_s - point.first_s > LATE_TAG_S for point in source.points)
    return (
        source.outage(now_s, turning=False) is not WAITING
        and not any(p.is_awaited and not (serves and p.problem) for p in source.points)
        and not any(point.reading is WAITING for point in source.numbers.values())
    )


def _of_source(source: LineSource, config: GatewayConfig) -> Iterator[CheckFinding]:
    name, link, now_s = source.name or "plc", source.link, time.monotonic()
    if outage := link.outage(now_s):
        cause = f"{link.endpoint}: {link.problem}" if link.problem else outage.reason
        yield CheckFinding(name, Verdict.PROBLEM, cause)
        unread = ", ".join(source.numbers) or "product_tag"
        yield CheckFinding(name, Verdict.NOTE, f"not read for that reason: {unread}")
        return
    is_exposed = source.config.security == "none" and not source.config.on_loopback
    yield CheckFinding(
        name, Verdict.NOTE if is_exposed else Verdict.OK, f"{link.endpoint}, {link.security}"
    )
    yield from _of_sampling(source)
    named: list[tuple[str, PlcPoint | None]] = [
        ("heartbeat", source.heartbeat),
        *source.numbers.items(),
        ("product_tag", source.product),
    ]
    for subject, point in named:
        if point is None:
            continue
        if point.problem:
            yield CheckFinding(subject, Verdict.PROBLEM, str(point.problem))
            continue
        if isinstance(point, SignalPoint):
            yield CheckFinding(
                subject, *_of_signal(point, config.plant_units), _value(point.reading)
            )
        elif isinstance(point, ProductPoint):
            yield CheckFinding(subject, *_of_product(point, config), _value(point.product()))
        elif stall := source.outage(now_s, turning=False):
            remedy = "Put it in RUN, or raise heartbeat_timeout_s for a slow heartbeat."
            yield CheckFinding(subject, Verdict.PROBLEM, f"{stall.reason}. {remedy}")
        else:
            yield CheckFinding(subject, Verdict.OK, "beating")
        if point.address.startswith("nsu=") and not point.configured.strip().startswith("nsu="):
            advice = f"a restart of the PLC may renumber `ns=`. Write instead: {point.address}"
            yield CheckFinding(subject, Verdict.NOTE, advice)


def _of_sampling(source: LineSource) -> Iterator[CheckFinding]:
    by_interval: dict[float | None, list[str]] = defaultdict(list)
    for name, point in source.numbers.items():
        if not point.problem:
            by_interval[point.sampling_s].append(name)
    for interval_s, names in by_interval.items():
        text = ", ".join(names)
        if interval_s is None:
            text = f"the PLC refuses to monitor {text}, so we read twice a second"
        else:
            text = f"the PLC grants {interval_s * 1000:.0f} ms for {text}"
        is_slow = interval_s is None or interval_s > CLOSE_SAMPLING_S
        if is_slow and (guarded := [name for name in names if source.numbers[name].watch_closely]):
            missed = f"A shorter spike of {' or '.join(guarded)} is missed."
            remedy = f"Let its OPC UA server sample every {CLOSE_SAMPLING_S * 1000:.0f} ms."
            yield CheckFinding("sampling", Verdict.NOTE, f"{text}. {missed} {remedy}")
        else:
            yield CheckFinding("sampling", Verdict.OK, text)


def _value(reading: float | str | NoReading) -> float | str | None:
    return None if isinstance(reading, NoReading) else reading


def _of_signal(point: SignalPoint, units: Units) -> tuple[Verdict, str]:
    reading, tag, signal = point.reading, point.tag, point.signal
    if isinstance(reading, NoReading):
        remedy = _REMEDIES.get(kind_of(point.value), "Check the sensor, and that this is its tag.")
        return Verdict.PROBLEM, f"{reading.reason}. {remedy}"
    to = units.of(signal.unit)
    shown = f"{to.shown(reading):.5g} {to.unit}".rstrip()
    if tag.config.raw or tag.unit != to.unit:
        shown += f" (the tag holds {point.value:g} {'counts' if tag.config.raw else tag.unit})"
    lowest, highest = signal.possible
    if not lowest <= reading <= highest:
        return Verdict.PROBLEM, (
            f"{shown} is impossible on a range of {round(to.shown(signal.low), 9):g} to "
            f"{to.shown(signal.high):g} {to.unit}. "
            "Check the sensor, and `range`, `unit` and `raw`."
        )
    if reading > point.limit:
        return Verdict.NOTE, f"{shown}, ABOVE its alarm_high of {to.shown(point.limit):g} {to.unit}"
    return Verdict.OK, shown


def _of_product(point: ProductPoint, config: GatewayConfig) -> tuple[Verdict, str]:
    held = point.product()
    if isinstance(held, NoReading):
        return Verdict.PROBLEM, f"{held.reason}. Check that this is the product's tag."
    known = [*config.products, *(p.code for p in config.products.values() if p.code)]
    if held.casefold() in map(str.casefold, known):
        return Verdict.OK, quoted(held)
    return Verdict.NOTE, f"{quoted(held)} is neither the name nor the `code` of one of `products`"
