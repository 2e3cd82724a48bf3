"""Rewrites the amounts in our own sentences, which are made and stored in standard units.

A sentence keeps to these rules, which a test holds:

- An amount is a plain number, a space and its unit: `262.001 bar`. Several numbers may share a
  unit as `10 to 20 bar`, `16 × 1.2 mm` or `51.6 ± 3.0 g/m`.
- A limit, or anything else that someone typed, is formatted with `:g`. Its six digits give back
  the five that were typed in another unit.
- A difference of temperatures follows `by` or `±`.
- A user's text is a product, material or die of the config, or stands in double quotes.
"""

import math
import re
from collections.abc import Iterable, Mapping

FEWEST_DIGITS, MOST_DIGITS = 3, 5
_NUMBER = r"[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?"
# Stored alarms have this wording, whose second pressure lacks its unit.
_USUAL = re.compile(rf"( bar where about {_NUMBER})(?= is usual)")
# Nobody types six digits, so such a limit was converted from its signal's unit.
_CONVERTED_LIMIT = re.compile(r"(?<=limit of )-?(?=[\d.]{7}(?!\d))[1-9]\d*\.\d+")
# As words, these are far more often something else.
_NEVER_READ = ("in", "K")


class Rewriter:
    def __init__(
        self,
        conversions: Mapping[str, tuple[str, float, float]],
        names: Iterable[str],
        tag_units: Iterable[str],
    ) -> None:
        """`conversions` gives the new unit, factor and offset for each old unit."""
        self._conversions = conversions
        old_units = _any_of(unit for unit in conversions if unit not in _NEVER_READ)
        own_units = _any_of(unit for unit in tag_units if " " in unit and unit not in conversions)
        amount = (
            rf"(?<![\w.,/-])(?P<lead>by |about )?(?P<numbers>{_NUMBER}(?: (?:to|×|±) {_NUMBER})*)"
            rf" (?!{own_units})(?P<unit>{old_units})(?![\w/·])"
        )
        names = [name for name in names if re.search(amount, name)]
        bare = [name for name in names if re.fullmatch(amount, name)]
        theirs = (
            rf"(?<!\w)(?:{_any_of(set(names) - set(bare))})(?!\w)",
            # A product "16 mm" reads like a limit of 16 mm, except where it is named or listed.
            rf"(?:is now|[:,]) (?:{_any_of(bare)})(?=[,.](?!\d)|$)",
            r'(?<!\w)"[^"]*"',
        )
        self._pattern = re.compile("|".join([*theirs, amount]))

    def __call__(self, text: str) -> str:
        if "bar" in self._conversions:
            text = _USUAL.sub(r"\1 bar", text)
        return self._pattern.sub(self._amount, text)

    def _amount(self, match: re.Match[str]) -> str:
        if match["unit"] is None:
            return match[0]
        unit, factor, offset = self._conversions[match["unit"]]
        lead, words = match["lead"] or "", match["numbers"].split()
        for at in range(0, len(words), 2):
            is_difference = lead == "by " or (at > 0 and words[at - 1] == "±")
            zero = 0.0 if is_difference else offset
            words[at] = _converted(words[at], factor, zero, is_rough=lead == "about ")
        return f"{lead}{' '.join(words)} {unit}"


def _converted(written: str, factor: float, offset: float, *, is_rough: bool) -> str:
    """With about as many digits as it had, so that it claims no more than was known."""
    value = float(written.replace(",", "")) * factor + offset
    if not math.isfinite(value):
        return str(value)
    mantissa = written.partition("e")[0]
    digits = min(max(len(re.sub(r"\D", "", mantissa).lstrip("0")), FEWEST_DIGITS), MOST_DIGITS)
    decimals = digits - 1 - math.floor(math.log10(abs(value) or 1.0))
    if factor >= 10 or offset:
        # Whole bars do not give tenths of a psi.
        decimals = min(decimals, len(mantissa.partition(".")[2]))
    if is_rough:
        value = round(value, decimals)
    sign = "+" if written.startswith("+") else ""
    text = f"{value:{sign}z,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def with_round_limits(text: str) -> str:
    """A limit of 3,800 psi is 262 bar to a person, and not 262.001."""
    return _CONVERTED_LIMIT.sub(lambda limit: roughly(float(limit[0])), text)


def roughly(value: float) -> str:
    """Four digits, with no exponent for 12,000 psi."""
    return f"{value:.4g}" if abs(value) < 9999 else f"{value:,.0f}"


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
