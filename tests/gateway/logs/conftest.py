import pytest

from extruder_gateway.logs.log import read_log
from extruder_gateway.logs.options import ReadOptions


@pytest.fixture
def save(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "log.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def read(save):
    return lambda text, **options: read_log(save(text), ReadOptions(**options))
