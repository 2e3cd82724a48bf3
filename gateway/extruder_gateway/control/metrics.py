"""Figures on the service's own health."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(slots=True)
class Metrics:
    cycles: int = 0
    skipped_cycles: int = 0
    late_cycles: int = 0
    """Those that finished over half a second after their due time."""
    cycle_s: float = 0.0
    lateness_s: float = 0.0
    """From the last cycle's due time to its end."""
    last_cycle_monotonic_s: float | None = None
    connections: Mapping[str, bool] = field(default_factory=dict)
    """By endpoint."""
    store_backlog: int = 0
    store_dropped: int = 0
    """Both in cycles."""
    store_bytes: int = 0
    store_problem: str | None = None
    reloads: int = 0
    refused_reloads: int = 0
    reload_problem: str | None = None
    broker_connected: bool | None = None
    """None without a broker."""
    broker_backlog: int = 0
    """In cycles."""
    notify_problems: dict[str, str] = field(default_factory=dict)
    """Why a recipient of alarms cannot be reached, by its label."""
