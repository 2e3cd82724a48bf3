"""A cycle's state as it is saved, and what can be had back from it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from extruder_gateway.core.alarms import AlarmKind, kind_and_subject
from extruder_gateway.core.state import LASTING_PARTS, PRIVATE_PARTS, CycleState
from extruder_gateway.store.partial_decoding import Place, mend, unused
from extruder_gateway.store.released_state import upgrade

STATE_JSON = TypeAdapter(CycleState)
# A clock that went back says nothing of the downtime. This much is enough to distrust old levels.
UNKNOWN_DOWNTIME_S = 3600.0
CLOCK_SLACK_S = 60.0
# Three centuries. A clock past this is damaged, and gives times that no date can hold.
LATEST_CLOCK_S = 1e10
# No field takes this, so the one that holds it counts as unreadable.
_NOT_A_NUMBER = object()
_DECODER = json.JSONDecoder(parse_constant=lambda _: _NOT_A_NUMBER, strict=False)
_PARTS = (*LASTING_PARTS, *PRIVATE_PARTS)
# Every release has saved these, so their absence is damage.
_ALWAYS_SAVED = ("clock_s", "alarms", "product")
_ALARM_TIMERS = {("alarms", "pending_since_s"), ("alarms", "clears_at_s"), ("alarms", "reported")}


class Loaded(NamedTuple):
    state: CycleState
    lost: list[Place]

    @property
    def lost_for_good(self) -> list[Place]:
        """What the line cannot work out again from its readings."""
        return [p for p in self.lost if p[0] in LASTING_PARTS and p[:2] not in _ALARM_TIMERS]


@dataclass(frozen=True, slots=True)
class SavedState:
    time: datetime
    text: bytes

    def downtime_s(self, now: datetime) -> float:
        elapsed_s = (now - self.time).total_seconds()
        return max(elapsed_s, 0.0) if elapsed_s > -CLOCK_SLACK_S else UNKNOWN_DOWNTIME_S

    def load(self) -> Loaded:
        """Only the fields that cannot be read start afresh."""
        document, lost = _decode(self.text.decode(errors="replace"))
        lost += upgrade(document)
        lost += [(part,) for part in _ALWAYS_SAVED if part not in document]
        lost += _mend_alarms(document.get("alarms"))
        state, unfit = mend(STATE_JSON, document, whole_lists_in=PRIVATE_PARTS)
        lost += unfit
        lasting = STATE_JSON.dump_python(state, include=set(LASTING_PARTS))
        lost += unused({part: document[part] for part in lasting if part in document}, lasting)
        if ("clock_s",) in lost or not 0 <= state.clock_s < LATEST_CLOCK_S:
            lost.append(("clock_s",))
            state = state.on_a_new_clock()
        state.alarms.bound_times(state.clock_s)
        return Loaded(state, list(dict.fromkeys(lost)))


def _decode(text: str) -> tuple[dict[str, Any], list[Place]]:
    with suppress(ValueError, RecursionError):
        if isinstance(document := _DECODER.decode(text), dict):
            return document, []
    # The text is broken somewhere. The parts that lie wholly before or after that are sound.
    parts: dict[str, Any] = {}
    for part in _PARTS:
        with suppress(ValueError, RecursionError):
            # A field of the same name, deeper down, comes later or holds a text.
            if found := re.search(rf'"{part}": ?(?=[{{\d])', text):
                parts[part] = _DECODER.raw_decode(text, found.end())[0]
    return parts, [(part,) for part in _PARTS if part not in parts]


def _mend_alarms(alarms: Any) -> list[Place]:
    """An alarm's name is saved twice, as its key and in its fields. Either brings it back."""
    if not isinstance(alarms, dict):
        return []
    lost: list[Place] = [] if "active" in alarms else [("alarms", "active")]
    if isinstance(active := alarms.get("active"), dict):
        alarms["active"] = {}
        for key, entry in active.items():
            fields = entry if isinstance(entry, dict) else {}
            named = f"{fields.get('kind')}:{fields.get('subject')}".removesuffix(":")
            if name := next(filter(_is_alarm, (key, named)), None):
                kind, subject = kind_and_subject(name)
                mended = fields | {"kind": kind, "subject": subject}
                if not isinstance(mended.get("raised_s"), int | float):
                    mended["raised_s"] = LATEST_CLOCK_S
                alarms["active"][name] = mended
            if name != key or alarms["active"][name] != entry:
                lost.append(("alarms", "active", key))
    if isinstance(shelves := alarms.get("shelved_until_s"), dict):
        alarms["shelved_until_s"] = {name: end for name, end in shelves.items() if _is_alarm(name)}
        lost += [("alarms", "shelved_until_s", name) for name in shelves if not _is_alarm(name)]
    return lost


def _is_alarm(name: str) -> bool:
    return name.partition(":")[0] in AlarmKind.__members__
