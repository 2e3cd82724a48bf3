"""One extrusion line."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from extruder_gateway.config.product import FlowConfig, TubeConfig
from extruder_gateway.config.section import ConfigRelativePath, Section
from extruder_gateway.config.signal import PressureConfig, SignalConfig
from extruder_gateway.config.source import SourceConfig
from extruder_gateway.config.units import INPUT_QUANTITIES, PRESSURE, Conversion, Quantity


@dataclass(frozen=True, slots=True)
class Tag:
    """A signal with its defaults filled in."""

    name: str
    config: SignalConfig
    quantity: Quantity
    column: str
    unit: str
    from_log: Conversion
    from_plc: Conversion


class ProductTagConfig(Section):
    node: str
    """A tag that holds the product's name or number."""
    source: str | None = None
    """One of the line's `sources`, where the tag is not on the PLC."""


class LineConfig(Section):
    plc: SourceConfig | None = None
    """The line's PLC. Needed only to run."""
    sources: dict[str, SourceConfig] = Field(default_factory=dict)
    """Further OPC UA servers, such as a laser gauge's, by a name that signals refer to."""
    inputs: dict[str, SignalConfig]
    """The machine's signals. Only `screw_speed` is required."""
    pressures: dict[str, PressureConfig] = Field(default_factory=dict)
    """Any number, under any names. One without a `node` is estimated all the time."""
    pressure_model: ConfigRelativePath | None = None
    """The file that `train pressure` writes."""
    product_tag: ProductTagConfig | None = None
    """Lets the PLC choose the product."""
    flow: FlowConfig | None = None
    """The flow sensor."""
    tube: TubeConfig | None = None
    """Weight, inner diameter and wall."""

    @cached_property
    def tags(self) -> dict[str, Tag]:
        """Inputs, then pressures."""
        inputs = {n: _tag(n, c, INPUT_QUANTITIES[n]) for n, c in self.inputs.items()}
        return inputs | {n: _tag(n, c, PRESSURE) for n, c in self.pressures.items()}


def _tag(name: str, config: SignalConfig, quantity: Quantity) -> Tag:
    unit = config.unit or next(iter(quantity.units))
    from_log = from_plc = quantity.units[unit]
    if config.raw is not None:
        low, high = (from_log.to_standard(end) for end in config.range)
        per_count = (high - low) / (config.raw[1] - config.raw[0])
        from_plc = Conversion(from_log.standard_unit, per_count, low - config.raw[0] * per_count)
    return Tag(name, config, quantity, config.column or name, unit, from_log, from_plc)
