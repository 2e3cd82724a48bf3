"""Kills the service at random moments while an HMI enters values, and counts what was lost."""

import asyncio
import random
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from asyncua import Client, ua

from extruder_gateway.control.accounts import Accounts
from extruder_gateway.store.history_schema import HISTORY
from extruder_gateway.store.record_reader import Selection, read_audit
from extruder_gateway.store.records import RECORDS
from extruder_gateway.store.saved_state import STATE_JSON
from testbed.ports import reserved_port

USER, PASSWORD = "anna", "correct horse"
STARTUP_S = 120
CONFIG = """
server: {{endpoint: "opc.tcp://127.0.0.1:{hmi}"}}
lines:
  tube:
    plc: {{endpoint: "opc.tcp://127.0.0.1:{plc}"}}
    inputs:
      screw_speed: {{node: "ns=2;s=Speed", range: [0, 200]}}
      mandrel_turns: {{range: [0, 1000000]}}
"""


@dataclass
class Tally:
    entered: int = 0
    confirmed: set[int] = field(default_factory=set)
    lost: set[int] = field(default_factory=set)
    forgotten_states: int = 0
    damaged: int = 0
    longest_gap_s: float = 0.0
    """From the last stored cycle to the kill."""


async def kill_repeatedly(folder: Path, kills: int, longest_run_s: float) -> Tally:
    with reserved_port() as port, reserved_port() as absent_plc:
        config = folder / "gateway.yaml"
        config.write_text(CONFIG.format(hmi=port, plc=absent_plc))
        Accounts(folder / "state").add(USER, PASSWORD)
        return await _kill(config, port, kills, longest_run_s)


async def _kill(config: Path, port: int, kills: int, longest_run_s: float) -> Tally:
    chance, tally = random.Random(1), Tally()
    for _ in range(kills):
        command = [sys.executable, "-m", "extruder_gateway", "run", str(config)]
        process = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
        try:
            await asyncio.wait_for(_started(process), STARTUP_S)
            client = await asyncio.wait_for(_log_in(port), STARTUP_S)
            await _enter(client, tally)
            entering = asyncio.create_task(_keep_entering(client, tally))
            await asyncio.sleep(chance.uniform(0, longest_run_s))
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            killed_at = time.time()
            await process.communicate()
        await entering
        with suppress(OSError, ua.UaError):
            await client.disconnect()
        _inspect(config.parent / "state", tally, killed_at)
    return tally


async def _started(process: asyncio.subprocess.Process) -> None:
    assert process.stderr is not None
    log = ""
    while '"started"' not in log:
        if not (line := await process.stderr.readline()):
            raise RuntimeError(f"The service did not start:\n{log}")
        log += line.decode()


async def _log_in(port: int) -> Client:
    client = Client(f"opc.tcp://127.0.0.1:{port}", timeout=30, watchdog_intervall=30)
    client.set_user(USER)
    client.set_password(PASSWORD)
    await client.connect()
    heartbeat = client.get_node("ns=2;s=tube.Heartbeat")
    seen = set()
    # After a second cycle, the first has had its chance to be stored.
    while len(seen - {None}) < 2:
        seen.add((await heartbeat.read_data_value(raise_on_bad_status=False)).Value.Value)
        await asyncio.sleep(0.05)
    return client


async def _enter(client: Client, tally: Tally) -> None:
    tally.entered += 1
    method = client.get_node("ns=2;s=tube.SetMandrel")
    await client.get_node("ns=2;s=tube").call_method(method, float(tally.entered))
    tally.confirmed.add(tally.entered)


async def _keep_entering(client: Client, tally: Tally) -> None:
    with suppress(OSError, ua.UaError):
        while True:
            await _enter(client, tally)


def _inspect(state_dir: Path, tally: Tally, killed_at: float) -> None:
    for schema in (HISTORY, RECORDS):
        with schema.reading(state_dir) as connection:
            tally.damaged += connection.execute("PRAGMA integrity_check").fetchall() != [("ok",)]
    with HISTORY.reading(state_dir) as connection:
        [[last_ms]] = connection.execute("SELECT max(time_ms) FROM cycles")
    tally.longest_gap_s = max(tally.longest_gap_s, killed_at - last_ms / 1000)
    with RECORDS.reading(state_dir) as connection:
        audited = {int(entry.new) for entry in read_audit(connection, Selection())}
        [[state]] = connection.execute("SELECT state FROM states")
    tally.lost |= tally.confirmed - audited
    turns = STATE_JSON.validate_json(state).marks.entered_turns or 0
    tally.forgotten_states += turns < max(tally.confirmed)
