"""Users' text: compared as people type it, and quoted safely in messages."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable


def folded(name: str) -> str:
    """Without case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def nearest(word: str, choices: Iterable[str], count: int, likeness: float) -> list[str]:
    spellings = {folded(choice): choice for choice in choices}
    close = difflib.get_close_matches(folded(word)[:200], spellings, count, likeness)
    return [spellings[match] for match in close]


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no choice is close."""
    return "".join(f' Did you mean "{match}"?' for match in nearest(word, choices, 1, 0.6))


def not_among(word: str, choices: Collection[str], section: str) -> str:
    remedy = f" It has {', '.join(list(choices)[:20])}." if choices else " Add it there."
    return f"{quoted(word)} is not in `{section}`." + (did_you_mean(word, choices) or remedy)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    """Users' text for a message: short, and with nothing that a terminal would act on."""
    return '"' + printable(text if len(text) <= 80 else text[:77] + "...") + '"'


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
