"""Which of the lines, or pressures, in a new config continues which of the old."""

from collections.abc import Mapping


def successors(old: Mapping[str, str | None], new: Mapping[str, str | None]) -> dict[str, str]:
    """Each is given as names and the addresses that they are read from. The address decides, and
    failing that the name, so that either may change at a time. One that is gone has no entry."""
    found = {name: name for name, at in old.items() if at and new.get(name) == at}
    free = {at: name for name, at in new.items() if at and name not in found}
    for name, at in old.items():
        if name not in found and at in free:
            found[name] = free.pop(at)
    taken = set(found.values())
    return {name: name for name in old if name in new and name not in taken} | found
