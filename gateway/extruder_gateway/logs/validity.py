"""Columns that say whether a sample is valid."""

import re

import numpy as np

from extruder_gateway.logs.cells import CellError, plain
from extruder_gateway.logs.column import FileColumn
from extruder_gateway.text import folded
from extruder_models.arrays import Flags

FLAG_NAME = re.compile(
    r"(?P<tag>.*?)(?:(?P<one_is_good>validity|valid|gültig)|(?P<zero_is_good>invalid|questionable)"
    r"|(?:opc|data)?(?P<quality>quality|qualität|qualité)(?:code)?|status(?:code)?|flag|q)"
)
_GOOD = ("good", "ok", "valid", "gut", "gültig", "bon")
_DOUBTED = ("uncertain", "questionable", "doubt", "suspect", "unsicher", "over")
_BAD = ("bad", "uncertain", "questionable", "invalid", "schlecht", "ungültig")
# A last, initial or substitute value was not measured now: in words, classic OPC and OPC UA.
_NOT_MEASURED = re.compile(r"last|initial|substitut")
_NOT_MEASURED_CODES = {*range(68, 72), *range(0x408F0000, 0x40930000, 1 << 16)}
# A reading in alarm is a true reading.
_ALARM_STATES = ("normal", "alarm", "warn", "hi", "hh", "low", "lolo", "ll")
_TRUTH = {"true": "1", "yes": "1", "wahr": "1", "false": "0", "no": "0", "falsch": "0"}
# Classic OPC keeps quality in a byte, good from 128 up. In OPC UA the top two bits are 0 if good.
_CLASSIC_GOOD, _UA_UNCERTAIN = 128, 1 << 30


def holds_flags(name: re.Match[str], column: FileColumn) -> bool:
    """A column named Status may as well hold the state of a motor, so its cells must show it."""
    sample = map(str, column.distinct()[1])
    cells = {str(_code(cell)) if _code(cell) is not None else folded(cell) for cell in sample}
    faults = (cell for cell in cells if not 0 <= (_code(cell) or 0) < _UA_UNCERTAIN)
    if name["one_is_good"] or name["zero_is_good"]:
        return cells <= {"0", "1", "2", *_TRUTH, *_GOOD, *_BAD}
    if (name["quality"] or "code" in name[0]) and cells <= {"0", *faults}:
        return True
    if name["quality"] and ("192" in cells or cells <= {"0", "1"}):
        return True
    return any(cell.startswith(("good", *_BAD)) for cell in cells) or (
        bool(name["quality"]) and any(cell.startswith(_GOOD) for cell in cells)
    )


def judge_rows(name: str, column: FileColumn) -> tuple[Flags, Flags]:
    """Which rows are valid, and which only doubted. A word that is not known is neither."""
    match = FLAG_NAME.fullmatch(folded(name))
    assert match is not None
    codes, distinct = column.distinct()
    words = [plain(str(cell)).lower() for cell in distinct]
    numbers = [_code(_TRUTH.get(word, word)) for word in words]
    seen = {number for number in numbers if number is not None}
    if match["one_is_good"]:
        good = {1}
    elif match["zero_is_good"]:
        good = {0}
    elif seen & {_CLASSIC_GOOD, 192}:
        good = {number for number in seen if _CLASSIC_GOOD <= number < 256}
    elif len(seen) < 2 or any(not 0 <= number < _UA_UNCERTAIN for number in seen):
        good = {number for number in seen if 0 <= number < _UA_UNCERTAIN}
    elif match["quality"] and seen == {0, 1} and np.mean(codes == numbers.index(1)) > 0.5:
        good = {1}
    else:
        raise CellError(
            column.lines[0],
            "it is not clear which of its codes mark a good sample. End its name in "
            '"valid" if 1 does, or in "invalid" if 0 does.',
        )

    def verdict(word: str, number: int | None) -> tuple[bool, bool]:
        if number is None:
            is_doubted = word.startswith(_DOUBTED) and not _NOT_MEASURED.search(word)
            return word.startswith(_GOOD + _ALARM_STATES) or not word, is_doubted
        is_doubted = number >> 6 == 1 or number >> 30 == 1 or match[0].endswith("questionable")
        return number in good, is_doubted and number not in _NOT_MEASURED_CODES

    verdicts = np.array([*map(verdict, words, numbers), (True, False)])[codes]
    return verdicts[:, 0], verdicts[:, 1]


def _code(word: str) -> int | None:
    try:
        return int(word, 16) if word.startswith("0x") else int(float(word.replace(",", ".")))
    except (ValueError, OverflowError):
        return None
