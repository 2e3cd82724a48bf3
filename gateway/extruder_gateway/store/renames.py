"""What a line or a signal that was stored under some name is called today."""

from collections.abc import Mapping, Sequence

Named = tuple[str, str | None]
"""A name, and the address that it was read from."""


def names_today(stored: Sequence[Named], present: Mapping[str, str | None]) -> list[str]:
    """For each of `stored`, which is newest first. The address decides, and failing that the name,
    so that either may change at a time. What is no longer there keeps its last name."""
    by_address = {address: name for name, address in present.items() if address}
    passed_on = {by_address[at] for name, at in stored if at and by_address.get(at, name) != name}
    by_name: dict[str, str] = {}
    names = []
    for name, address in stored:
        today = by_name.get(name, name)
        if address and address not in by_address:
            by_address[address] = former(name) if today == name and name in passed_on else today
        by_name[name] = by_address[address] if address else today
        names.append(by_name[name])
    return names


def former(name: str) -> str:
    """For what was removed, and whose name went to another."""
    return f"former_{name}"
