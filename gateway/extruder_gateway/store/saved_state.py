"""A cycle's state as it is saved, and what can be had back from it."""

import json
from dataclasses import dataclass
from datetime import datetime

import structlog
from pydantic import TypeAdapter, ValidationError

from extruder_gateway.core.cycle import CycleState

log = structlog.get_logger()

STATE_JSON = TypeAdapter(CycleState)
# A clock that went back says nothing of the downtime. This much is enough to distrust old levels.
UNKNOWN_DOWNTIME_S = 3600.0
CLOCK_SLACK_S = 60.0


@dataclass(frozen=True, slots=True)
class SavedState:
    time: datetime
    text: bytes

    def downtime_s(self, now: datetime) -> float:
        elapsed_s = (now - self.time).total_seconds()
        return max(elapsed_s, 0.0) if elapsed_s > -CLOCK_SLACK_S else UNKNOWN_DOWNTIME_S

    def load(self, line: str) -> CycleState:
        """Only the parts that no longer fit start afresh. Raises ValueError if none does."""
        try:
            return STATE_JSON.validate_json(self.text)
        except ValidationError as error:
            unfit = {problem["loc"][:1] for problem in error.errors()}
            if () in unfit:
                raise
        parts = json.loads(self.text)
        log.warning("state_partly_restored", line=line, lost=sorted(str(p[0]) for p in unfit))
        kept = {name: part for name, part in parts.items() if (name,) not in unfit}
        return STATE_JSON.validate_json(json.dumps(kept))
