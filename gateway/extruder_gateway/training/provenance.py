"""Where a model's data came from."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from extruder_models.record import DataSource, Provenance

SIMULATED_COLUMN = "simulated"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def trained_now(sources: Sequence[DataSource], *, simulated: bool) -> Provenance:
    now = datetime.now(UTC).replace(microsecond=0)
    return Provenance(trained_at=now, simulated=simulated, sources=list(sources))
