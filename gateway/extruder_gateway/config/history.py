"""How much history is kept."""

from pydantic import Field

from extruder_gateway.config.section import Section


class HistoryConfig(Section):
    days: float = Field(default=30, gt=0, le=36500)
    """Readings are deleted after this many days of recording."""
    max_size_mb: float = Field(default=4000, ge=1, le=1e9)
    """Above this size the oldest readings are deleted, whatever their age."""
    record_days: float = Field(default=3650, gt=0, le=36500)
    """The same as `days`, for alarms, samples, the audit record and the report's sums."""
