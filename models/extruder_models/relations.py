"""How a line's signals move together, as learned from its logs."""

from extruder_models.record import Record


class Relations(Record):
    pass
