import pytest
from asyncua import ua

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.plc import session
from extruder_gateway.opcua.plc.discovery import browsing
from extruder_gateway.opcua.plc.discovery.survey import Survey
from testbed.plc import Plc, endpoint, node


async def test_a_tree_is_browsed_in_batches_with_progress(tmp_path, free_port, monkeypatch):
    port, counts = free_port(), []
    source = SourceConfig(endpoint=endpoint(port))
    monkeypatch.setattr(browsing, "_REFERENCES_PER_ANSWER", 3)
    monkeypatch.setattr(session, "_BATCH", 25)
    async with Plc(port, {}) as plc:
        for number in range(40):
            folder = await plc.add(f"DB{number}", 0)
            for row in range(5):
                last = await plc.add(f"DB{number}.{row}", 1.5, parent=folder)
        await last.add_reference(folder, ua.ObjectIds.Organizes)

        rows = (
            await Survey(source, tmp_path, progress=lambda *count: counts.append(count)).listing()
        ).splitlines()
        assert len(rows) == 1 + 40 * 6
        assert f"{node('DB39.4')}\t/DB39/DB39.4\t1.5\t\t" in rows
        assert counts == sorted(counts)
        assert len(counts) > 40

        below = await Survey(source, tmp_path, root=node("DB7")).listing()
        assert len(below.splitlines()) == 1 + 5
        with pytest.raises(UserError, match="cannot be browsed"):
            await Survey(source, tmp_path, root=node("DB99")).listing()
        monkeypatch.setattr(browsing, "MAX_NODES", 100)
        with pytest.raises(UserError, match=r"more than 100 nodes.*--root"):
            await Survey(source, tmp_path).listing()
        assert plc.sessions == []
