from pathlib import Path

from extruder_gateway.config.reference import json_schema, key_tables

MANUAL = Path(__file__).parents[3] / "docs/configuration.md"


def test_manual_lists_the_keys_as_they_are():
    keys = MANUAL.read_text(encoding="utf-8").partition("\n## Keys\n\n")[2]
    assert keys == key_tables() + "\n", "Replace that section with `schema --markdown`."


def test_every_key_is_described_and_no_other_is_allowed():
    schema = json_schema()
    sections = [s for s in (schema, *schema["$defs"].values()) if "properties" in s]
    keys = {(s["title"], key): kind for s in sections for key, kind in s["properties"].items()}
    assert ("PressureConfig", "alarm_high") in keys
    assert [key for key, kind in keys.items() if not kind.get("description")] == []
    assert all(section["additionalProperties"] is False for section in sections)
