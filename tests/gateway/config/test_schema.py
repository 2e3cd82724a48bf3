from extruder_gateway.config.gateway import json_schema


def test_every_key_is_described_and_no_other_is_allowed():
    schema = json_schema()
    sections = [s for s in (schema, *schema["$defs"].values()) if "properties" in s]
    keys = {(s["title"], key): kind for s in sections for key, kind in s["properties"].items()}
    assert ("PressureConfig", "alarm_high") in keys
    assert [key for key, kind in keys.items() if not kind.get("description")] == []
    assert all(section["additionalProperties"] is False for section in sections)
