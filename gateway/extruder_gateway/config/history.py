"""How much history is kept."""

from extruder_gateway.config.section import Section


class HistoryConfig(Section):
    days: float = 30
    """Older readings are deleted."""
