import pytest

from extruder_gateway.config.gateway import load_config


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "line.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "line.yaml")

    return write_and_load
