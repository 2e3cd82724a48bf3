from datetime import timedelta
from itertools import pairwise

import pytest
import yaml

from extruder_gateway.store.backup import back_up
from extruder_gateway.store.history_schema import SLOTS
from extruder_gateway.store.production import writer
from extruder_gateway.store.production.schema import PRODUCTION
from testbed.rig import CONFIG
from tests.gateway.store.disk import full_disk


def stored(folder, line="tube"):
    """The first and last cycle of each spell."""
    query = f"SELECT id / {SLOTS}, last FROM spells WHERE line = ? ORDER BY id"
    with PRODUCTION.reading(folder) as connection:
        return connection.execute(query, (line,)).fetchall()


def cycles_in(spells):
    assert all(earlier[1] + 1 == later[0] for earlier, later in pairwise(spells))
    return spells[-1][1] + 1 - spells[0][0]


async def idle(rig, cycles):
    """The last row over and over, which is quicker than stepping."""
    [station] = rig.line_runner._stations.values()
    packed = station.layout.pack(rig.readings, station.line.latest.result.values, False)
    for _ in range(cycles):
        rig.time += timedelta(seconds=1)
        rig.store.record_cycle(rig.time, [packed])
    await rig.store.flush()


async def test_every_cycle_of_every_line_is_summed_once_across_restarts(make_rig, monkeypatch):
    monkeypatch.setattr(writer, "LINE_STRETCHES_PER_TURN", 2)
    lines = dict.fromkeys("abc", yaml.safe_load(CONFIG)["lines"]["tube"])
    for _ in range(4):
        rig = await make_rig(lines=lines)
        await rig.step(250)
        await rig.step()
        await rig.close()
    counts = {cycles_in(stored(rig.config.state_dir, line)) for line in lines}
    assert len(counts) == 1
    assert counts.pop() > 400


@pytest.mark.parametrize("loss", ["deleted", "ruined"])
async def test_lost_sums_are_made_again_from_the_history(make_rig, loss):
    rig = await make_rig()
    await rig.step()
    await idle(rig, 2000)
    await rig.close()
    path, before = rig.config.state_dir / "production.db", stored(rig.config.state_dir)
    for file in path.parent.glob("production.db*"):
        file.unlink()
    if loss == "ruined":
        path.write_bytes(b"noise" * 2000)
    rig = await make_rig()
    await rig.step(2)
    assert stored(rig.config.state_dir)[: len(before)] == before


async def test_a_full_disk_delays_the_sums_and_loses_none(make_rig):
    rig = await make_rig()
    await rig.step()
    await idle(rig, 400)
    with full_disk():
        await idle(rig, 700)
    await rig.step()
    assert rig.store.problem is None
    assert cycles_in(stored(rig.config.state_dir)) > 800


async def test_the_sums_keep_to_their_age_and_are_in_a_backup(make_rig, tmp_path):
    rig = await make_rig(history={"record_days": 0.02})
    await rig.step()
    await idle(rig, 4000)
    back_up(rig.config.state_dir, tmp_path / "copy", with_history=False)
    assert 1100 < cycles_in(stored(tmp_path / "copy")) <= 1728


async def test_the_sums_keep_to_their_share_of_the_size(make_rig, monkeypatch):
    monkeypatch.setattr(writer, "SIZE_SHARE", 1e-5)
    rig = await make_rig()
    await rig.step()
    for _ in range(20):
        await idle(rig, 4000)
    await rig.close()
    assert (rig.config.state_dir / "production.db").stat().st_size < 60_000
    assert stored(rig.config.state_dir)[-1][1] > rig.store.next_number - 400
