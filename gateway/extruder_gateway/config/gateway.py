"""The whole config file."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from extruder_gateway.config.documents import read_yaml
from extruder_gateway.config.history import HistoryConfig
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.mqtt import MqttConfig
from extruder_gateway.config.notify import NotifySection
from extruder_gateway.config.plant_units import Units, UnitsSection
from extruder_gateway.config.problems import KeyedError
from extruder_gateway.config.product import MaterialConfig, ProductConfig
from extruder_gateway.config.section import ConfigRelativePath, Name, Section
from extruder_gateway.config.server import ServerConfig
from extruder_gateway.config.units import INPUT_QUANTITIES
from extruder_gateway.config.web import WebConfig
from extruder_gateway.errors import UserError
from extruder_gateway.text import not_among


class GatewayConfig(Section):
    units: UnitsSection | None = None
    """What people and HMIs read and type: `us`, `metric`, or a unit for each quantity."""
    server: ServerConfig = ServerConfig()
    """The gateway's own OPC UA server, for HMIs."""
    web: WebConfig | None = None
    """The operator page, `/metrics` and `/healthz`. Off unless given."""
    mqtt: MqttConfig | None = None
    """Publishes every cycle to an MQTT broker. Off unless given."""
    notify: NotifySection = Field(default_factory=dict)
    """Who is told of alarms by mail, webhook or chat, under names of your own."""
    state_dir: ConfigRelativePath = Field(default=Path("state"), validate_default=True)
    """The state folder, which holds the databases, accounts and certificates."""
    history: HistoryConfig = HistoryConfig()
    """How much history is kept."""
    materials: dict[str, MaterialConfig] = Field(default_factory=dict)
    """What the lines run, by name. Needed for flow and tube values."""
    products: dict[str, ProductConfig] = Field(default_factory=dict)
    """What the lines make, by name."""
    lines: dict[Name, LineConfig] = Field(min_length=1)
    """The extrusion lines, by name."""

    @cached_property
    def plant_units(self) -> Units:
        dies = (product.die for product in self.products.values() if product.die)
        watched = {tag.unit for line in self.lines.values() for tag in line.all_tags.values()}
        return Units(self.units, [*self.products, *self.materials, *dies], watched)

    @model_validator(mode="after")
    def _products_are_usable(self) -> Self:
        owners = {name: name for name in self.products}
        for name, product in self.products.items():
            if product.material not in self.materials:
                problem = not_among(product.material, self.materials, "materials")
                raise KeyedError(("products", name, "material"), problem)
            if product.code and (owner := owners.setdefault(product.code, name)) != name:
                problem = f"already stands for the product {owner}. Give each its own code."
                raise KeyedError(("products", name, "code"), problem)
        return self

    @model_validator(mode="after")
    def _lines_know_what_they_run(self) -> Self:
        for name, line in self.lines.items():
            if (flow := line.flow) is None:
                continue
            if flow.material is not None and flow.material not in self.materials:
                problem = not_among(flow.material, self.materials, "materials")
                raise KeyedError(("lines", name, "flow", "material"), problem)
            if flow.product is not None and flow.product not in self.products:
                problem = not_among(flow.product, self.products, "products")
                raise KeyedError(("lines", name, "flow", "product"), problem)
            if line.product_tag is not None and not self.products:
                problem = "has no products to choose from. Add `products`."
                raise KeyedError(("lines", name, "product_tag"), problem)
            if flow.material is None and not self.products:
                problem = "needs a material. Give it `material`, or add `products`."
                raise KeyedError(("lines", name, "flow"), problem)
        return self

    @model_validator(mode="after")
    def _notify_names_real_lines(self) -> Self:
        for name, entry in self.notify.items():
            for line in entry.lines or ():
                if line not in self.lines:
                    problem = not_among(line, self.lines, "lines")
                    raise KeyedError(("notify", name, "lines"), problem)
        return self

    def pick_line(self, name: str | None) -> str:
        names = ", ".join(self.lines)
        if name is None and len(self.lines) > 1:
            raise UserError(f"The config has several lines. Pick one with --line: {names}.")
        if name is not None and name not in self.lines:
            raise UserError("--line: " + not_among(name, self.lines, "lines"))
        return name or next(iter(self.lines))


def load_config(path: Path) -> GatewayConfig:
    return read_yaml(path, GatewayConfig)


def json_schema() -> dict[str, Any]:
    """For editors, from the models themselves."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    result: dict[str, Any] = schema | GatewayConfig.model_json_schema()
    inputs = result["$defs"]["LineConfig"]["properties"]["inputs"]
    inputs["propertyNames"] = {"enum": list(INPUT_QUANTITIES)}
    inputs["required"] = [next(iter(INPUT_QUANTITIES))]
    return result
