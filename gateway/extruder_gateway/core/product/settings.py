"""What the flow and tube sensor knows before the first reading."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ProductSettings:
    pressure: str
    """The pressure before the screen that the flow model reads."""
