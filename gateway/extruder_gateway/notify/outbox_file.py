"""Keeps the outboxes across a restart, so that no message is lost or sent again."""

from pathlib import Path
from typing import Literal

import structlog
from pydantic import BaseModel, ValidationError

from extruder_gateway.config.files import replacing
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.notify.outbox import Notice

log = structlog.get_logger()

FILE_NAME = "notify.json"


class _Saved(BaseModel):
    version: Literal[1] = 1
    outboxes: dict[str, list[Notice]]


def read(path: Path) -> dict[str, list[Notice]]:
    """Without the file, every active alarm is news."""
    try:
        outboxes = _Saved.model_validate_json(path.read_bytes()).outboxes
    except FileNotFoundError:
        return {}
    except (OSError, ValidationError):
        log.warning("notify_state_lost", file=str(path))
        return {}
    return {
        label: [notice for notice in notices if notice.alarm.partition(":")[0] in set(AlarmKind)]
        for label, notices in outboxes.items()
    }


def write(path: Path, outboxes: dict[str, list[Notice]]) -> None:
    with replacing(path) as file:
        file.write(_Saved(outboxes=outboxes).model_dump_json())
