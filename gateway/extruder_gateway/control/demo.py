"""The buttons that the demo adds to the page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class DemoControl:
    label: str
    press: Callable[[], Awaitable[None]]
