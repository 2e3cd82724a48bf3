import shutil

import pytest

from extruder_gateway.config.gateway import load_config
from extruder_gateway.errors import UserError
from extruder_gateway.service.loaded_config import load_again, load_models
from testbed.programs import ROOT


@pytest.mark.parametrize("kind", ["pressure", "flow"])
def test_a_reload_takes_up_a_new_model_and_never_drops_one_by_mistake(tmp_path, kind):
    path = tmp_path / "gateway.yaml"
    path.write_text((ROOT / "config/tube-line.yaml").read_text().replace("../models/demo/", ""))
    untrained = load_models(load_config(path))
    assert load_again(path, untrained).models()["tube", kind] == tmp_path / f"{kind}.json"

    shutil.copy(ROOT / f"models/demo/{kind}.json", tmp_path)
    trained = load_again(path, untrained)
    assert trained.models()["tube", kind] is None
    assert trained.settings != untrained.settings

    path.write_text(path.read_text().replace(f"{kind}.json", "typo.json"))
    with pytest.raises(UserError, match=f"typo.json: no such file.*{kind} model"):
        load_again(path, trained)
