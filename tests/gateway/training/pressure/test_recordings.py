import pytest

from extruder_gateway.config.gateway import load_config
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.pressure import recordings
from extruder_gateway.training.pressure.recordings import read_recording, read_recordings
from tests.gateway.training.pressure.recorded import CONFIG

LINE = load_config(CONFIG).lines["extrudex"]
HISTORY = """time,screw_speed,p3.Measured,p3.Source,p3.Health
2025-01-31T08:00:00Z,80,150,Measured,Normal
2025-01-31T08:00:01Z,80,0,Estimated,Normal
2025-01-31T08:00:02Z,80,170,Measured,OffSpec
"""


def test_our_own_history_marks_estimated_and_doubted_rows(tmp_path):
    (tmp_path / "history.csv").write_text(HISTORY)
    recording = read_recording(tmp_path / "history.csv", LINE, ReadOptions())
    assert recording.suspect["p3"].tolist() == [False, True, True]
    assert not recording.simulated


@pytest.mark.parametrize(
    ("mark", "simulated"), [("", False), ("0", False), ("1", True), ("TRUE", True)]
)
def test_a_log_is_simulated_only_where_its_column_says_so(tmp_path, mark, simulated):
    header, *rows = HISTORY.splitlines()
    marked = [f"{header},simulated", *(f"{row},{mark}" for row in rows)]
    (tmp_path / "log.csv").write_text("\n".join(marked))
    assert read_recording(tmp_path / "log.csv", LINE, ReadOptions()).simulated == simulated


def test_logs_past_the_limit_are_refused_before_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MOST_ROWS", 5)
    (tmp_path / "a.csv").write_text(HISTORY)
    with pytest.raises(UserError, match=r"pass 5 rows.*export --every 10"):
        read_recordings([tmp_path / "a.csv"] * 2 + [tmp_path / "absent.csv"], LINE, ReadOptions())
