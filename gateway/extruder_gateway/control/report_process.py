"""Has a production report made in a process of its own, so that it cannot delay the cycle."""

import asyncio
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import structlog

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import UnitsConfig
from extruder_gateway.errors import UserError
from extruder_gateway.store.wiring import Wiring, wiring_of

log = structlog.get_logger()

MAKER = "extruder_gateway.training.production"
REFUSED = 3
"""The exit status with which the maker's output is a message for the user."""
# A year's report takes a tenth of this on a small PC.
PATIENCE_S = 300.0


@dataclass(frozen=True)
class ReportOrder:
    folder: Path
    name: str
    line: LineConfig | None
    """None for one that has left the config."""
    wiring: Mapping[str, Wiring]
    units: UnitsConfig | None
    start: datetime | None
    end: datetime | None
    zone: ZoneInfo | None
    """None for this PC's."""
    as_csv: bool
    time: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def of(
        cls,
        config: GatewayConfig,
        name: str,
        period: tuple[datetime | None, datetime | None],
        zone: ZoneInfo | None,
        as_csv: bool,
    ) -> Self:
        line, wiring = config.lines.get(name), wiring_of(config.lines)
        return cls(config.state_dir, name, line, wiring, config.units, *period, zone, as_csv)


async def make_report(
    config: GatewayConfig,
    line: str,
    start: datetime | None,
    end: datetime | None,
    *,
    as_csv: bool = False,
    zone: str | None = None,
) -> bytes:
    """A `zone` that this PC does not know gives way to its own, which the report names."""
    known = None
    with suppress(KeyError, ValueError, OSError):
        known = ZoneInfo(zone) if zone else None
    order = pickle.dumps(ReportOrder.of(config, line, (start, end), known, as_csv))
    pipe = asyncio.subprocess.PIPE
    try:
        maker = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", MAKER, stdin=pipe, stdout=pipe, stderr=pipe
        )
    except OSError as error:
        raise UserError(f"The report cannot be started: {error.strerror}.") from error
    try:
        async with asyncio.timeout(PATIENCE_S):
            output, errors = await maker.communicate(order)
    except TimeoutError:
        raise UserError("The report takes too long. Choose a shorter period.") from None
    finally:
        if maker.returncode is None:
            with suppress(ProcessLookupError):
                maker.kill()
            await maker.communicate()
    if maker.returncode == REFUSED:
        raise UserError(output.decode())
    if maker.returncode:
        cause = errors.decode(errors="replace")[-2000:]
        log.error("report_failed", line=line, status=maker.returncode, cause=cause)
        raise UserError("The report could not be made. The gateway's log has the cause.")
    return output
