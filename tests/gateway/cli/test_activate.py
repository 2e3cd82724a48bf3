import json
from datetime import UTC, datetime

from extruder_gateway.service.loaded_config import load_models
from extruder_gateway.service.reload_audit import reloaded
from testbed.commands import command, export
from testbed.programs import ROOT


async def test_activating_and_loading_a_model_are_audited_under_one_label(make_rig, tmp_path):
    model = json.loads((ROOT / "models/demo/pressure.json").read_bytes())
    (tmp_path / "pressure.json").write_text(json.dumps(model))
    model["provenance"]["trained_at"] = "2026-05-04T06:00:00Z"
    (tmp_path / "pressure.candidate.json").write_text(json.dumps(model))
    rig = await make_rig(
        (ROOT / "config/tube-line.yaml").read_text().replace("../models/demo/", "")
    )
    await rig.step()
    before = load_models(rig.config)

    command("activate", rig.path)
    reload, loaded = reloaded(before, load_models(rig.config), datetime.now(UTC))
    command("activate", rig.path, "--back")

    forth, back = export(rig, "--what", "audit")
    assert (forth["action"], forth["parameters"]) == ("ActivateModel", "model=pressure")
    assert "trained 2026-05-04T06:00" in forth["new"]
    assert (forth["old"], forth["new"]) == (back["new"], back["old"]) == (loaded.old, loaded.new)
    assert (reload.action, loaded.action, loaded.line) == ("Reload", "LoadModel", "tube")


def test_a_model_is_activated_and_the_gap_named_where_nothing_can_be_recorded(tmp_path):
    text = (ROOT / "config/tube-line.yaml").read_text().replace("../models/demo/", "")
    (tmp_path / "line.yaml").write_text(text.replace("state/tube-line", "line.yaml/state"))
    (tmp_path / "flow.candidate.json").write_bytes((ROOT / "models/demo/flow.json").read_bytes())
    assert "not in the audit record" in command("activate", tmp_path / "line.yaml")
    assert (tmp_path / "flow.json").exists()
