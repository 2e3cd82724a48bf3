"""The config's JSON Schema, from the models themselves."""

from typing import Any

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.units import INPUT_QUANTITIES

Schema = dict[str, Any]


def json_schema() -> Schema:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    result: Schema = schema | GatewayConfig.model_json_schema()
    inputs = result["$defs"]["LineConfig"]["properties"]["inputs"]
    inputs["propertyNames"] = {"enum": list(INPUT_QUANTITIES)}
    inputs["required"] = [next(iter(INPUT_QUANTITIES))]
    return result
