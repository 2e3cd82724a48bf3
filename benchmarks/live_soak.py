"""The running service under PLC restarts, faults, reloads and clients that come and go.

Three simulated lines on two PLCs, and a fourth that reloads add and remove. Each minute has some
of everything. The lines have a feeder, a wall gauge and a watched tag, the plant reads US units,
and alarms are sent to a webhook on this machine. Exits with 1 if anything was lost.

python -m benchmarks.live_soak [--minutes 30]
"""

import argparse
import asyncio
import json
import logging
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import psutil
from asyncua import Client

from benchmarks import soak_clients as clients
from benchmarks.processes import free_port, gateway, probed_cycles, probed_service
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.store.history_schema import HISTORY, SLOTS, intact, layouts_of
from extruder_gateway.store.record_reader import Selection, read_audit
from extruder_gateway.store.records import RECORDS
from testbed.simulated_service import EQUIPPED, equipped_document

FAULTS = ("dead_bridge", "open_loop", "frozen", "bad_status", "spikes")
PRESSURES = ("p1", "p2", "p3", "head", "p4", "p3", "head")
LINES = {"a", "b", "c"}
ROUND_S = 60


class Plant:
    """Lines a and b are on the PLC that restarts, and c is on the one with the faults."""

    def __init__(self, folder: Path, minutes: int) -> None:
        self.config, self.state_dir = folder / "gateway.yaml", folder / "state"
        self.restarting, self.faulty, self.endpoint, self.page, self.webhook = (
            f"127.0.0.1:{free_port()}" for _ in range(5)
        )
        # Short, so that the file's size can level off.
        self.history_minutes = max(minutes / 4, 3)
        self.scenario, self.recipients = folder / "scenario.yaml", folder / "recipients"
        self.scenario.write_text(json.dumps(EQUIPPED))
        self.recipients.write_text(f"json://{self.webhook}/")

    def write_config(self, minute: int) -> None:
        document = equipped_document()
        demo = document["lines"]["tube"]
        plcs = {"a": self.restarting, "b": self.restarting, "c": self.faulty}
        plcs |= {"d": self.faulty} if minute % 2 else {}
        demo["pressures"]["head"]["alarm_high"] += minute // 2 % 2
        document |= {
            "server": {"endpoint": f"opc.tcp://{self.endpoint}"},
            "web": {"listen": self.page},
            "notify": {"soak": {"url_file": str(self.recipients), "priority": 3}},
            "state_dir": str(self.state_dir),
            "history": {"days": self.history_minutes / 1440},
            "lines": {n: demo | {"plc": {"endpoint": f"opc.tcp://{p}"}} for n, p in plcs.items()},
        }
        self.config.write_text(json.dumps(document))


class Ledger:
    """Every cycle that has been seen in the history, before it was pruned."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self.times_ms: dict[int, int] = {}
        """Of the cycles with an intact row for each of `LINES`, by number."""

    def read(self) -> None:
        query = "SELECT number, time_ms, readings.* FROM readings JOIN cycles ON number = id / ?"
        with HISTORY.reading(self._state_dir) as connection:
            rows = connection.execute(query, (SLOTS,)).fetchall()
            layouts = layouts_of(connection, None)
        counts = Counter(row[:2] for row in intact(rows, layouts) if layouts[row[3]].line in LINES)
        self.times_ms |= dict(cycle for cycle, count in counts.items() if count == len(LINES))

    @property
    def longest_gap_s(self) -> float:
        return max(b - a for a, b in pairwise(sorted(self.times_ms.values()))) / 1000


def simulator(plant: Plant, address: str):
    port = address.partition(":")[2]
    return gateway("simulate", "--scenario", plant.scenario, "--port", port, stdout=DEVNULL)


async def restart_plc(plant: Plant, plc: ExitStack, panel: clients.Panel, tally: Counter) -> None:
    plc.close()
    await panel.sees("a.State", clients.DISCONNECTED)
    plc.enter_context(simulator(plant, plant.restarting))
    await panel.sees("a.State", clients.RUNNING)
    tally["PLC restarts"] += 1


async def fail_transducer(plant: Plant, minute: int, tally: Counter) -> None:
    pressure, fault = PRESSURES[minute % len(PRESSURES)], FAULTS[minute % len(FAULTS)]
    async with Client(f"opc.tcp://{plant.faulty}", **clients.PATIENT) as plc:
        await plc.get_node(f"ns=2;s=Control.Fault.{pressure}").write_value(f"{fault} duration_s=20")
    tally["faults"] += 1
    await asyncio.sleep(25)
    await clients.act(plant.endpoint, "c", "RecordTransducerReplaced", pressure)
    tally["confirmed actions"] += 1


async def reload(plant: Plant, service: psutil.Popen, minute: int) -> None:
    """First a file that must be refused."""
    await asyncio.sleep(minute * 7 % 30)
    plant.config.write_text("lines: [")
    service.send_signal(signal.SIGHUP)
    await asyncio.sleep(3)
    plant.write_config(minute + 1)
    service.send_signal(signal.SIGHUP)


def report(minute: int, plant: Plant, service: psutil.Popen) -> None:
    history, records = (
        sum(path.stat().st_size for path in plant.state_dir.glob(f"{schema}.db*")) / 1e6
        for schema in ("history", "records")
    )
    print(
        f"{minute:6}{service.memory_info().rss / 1e6:11.1f}"
        f"{probed_cycles(plant.config)[-1]['tasks']:7}{service.num_threads():9}"
        f"{service.num_fds():7}{history:12.2f}{records:12.2f}",
        flush=True,
    )


async def soak(plant: Plant, minutes: int) -> bool:
    tally, ledger = Counter[str](), Ledger(plant.state_dir)
    plant.write_config(0)
    Accounts(plant.state_dir).add(clients.USER, clients.PASSWORD)
    with (
        ExitStack() as plc,
        simulator(plant, plant.faulty),
        probed_service(plant.config) as service,
    ):
        plc.enter_context(simulator(plant, plant.restarting))
        async with clients.webhook(plant.webhook, tally), clients.panel(plant.endpoint) as panel:
            await panel.sees("a.State", clients.RUNNING)
            await panel.sees("c.State", clients.RUNNING)
            started_s = time.monotonic()
            for minute in range(minutes):
                await asyncio.gather(
                    restart_plc(plant, plc, panel, tally),
                    fail_transducer(plant, minute, tally),
                    reload(plant, service, minute),
                    clients.come_and_go(plant.endpoint, plant.page, tally),
                    clients.download(plant.page, minute, tally),
                )
                await asyncio.sleep(started_s + (minute + 1) * ROUND_S - time.monotonic())
                ledger.read()
                report(minute + 1, plant, service)
        service.terminate()
        tally["exit code"] = service.wait(60)
    ledger.read()
    return conclude(plant, ledger, panel, tally)


def conclude(plant: Plant, ledger: Ledger, panel: clients.Panel, tally: Counter) -> bool:
    last = probed_cycles(plant.config)[-1]
    with RECORDS.reading(plant.state_dir) as connection:
        audited = sum(entry.user == clients.USER for entry in read_audit(connection, Selection()))
    log = plant.config.with_name("log.jsonl").read_text().splitlines()
    errors = [line for line in log if '"level": "error"' in line and "reload_refused" not in line]
    losses = {
        "cycles missing from the history": max(last["cycles"] - len(ledger.times_ms), 0),
        "cycles skipped": last["skipped"],
        "heartbeats that the HMI missed": panel.missed_beats,
        "confirmed actions not audited": tally["confirmed actions"] - audited,
        "errors logged": len(errors),
        "exit code": tally.pop("exit code"),
    }
    tally.update({name: last[name] for name in ("cycles", "reloads", "refused_reloads")})
    for name, count in tally.items():
        print(f"{name}: {count}")
    print(f"longest time between two stored cycles: {ledger.longest_gap_s:.2f} s")
    for name, count in losses.items():
        print(f"{name}: {count}")
    print(*errors[:5], sep="\n")
    return not any(losses.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    minutes = parser.parse_args().minutes
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as folder:
        plant = Plant(Path(folder), minutes)
        print(f"Simulated. History is kept for {plant.history_minutes:g} minutes.")
        print("minute  memory MB  tasks  threads  files  history MB  records MB")
        sys.exit(not asyncio.run(soak(plant, minutes)))


if __name__ == "__main__":
    main()
