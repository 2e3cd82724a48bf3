"""A reader's folder, with the files that the manual's commands name."""

import csv
import shutil
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import openpyxl
import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint
from extruder_gateway.store.store import Store
from extruder_models.materials import density_g_cm3, viscosity_pa_s
from extruder_sim.resins import RESINS
from extruder_sim.scenario import Scenario
from extruder_sim.steady_runs import steady_runs
from extruder_sim.tables import log_rows
from testbed.programs import ROOT
from testbed.simulated_service import START, SimulatedService

# The night shift that the examples of `--from` and `--to` ask for.
HISTORY_FROM = datetime(2026, 5, 4, 23, tzinfo=UTC)
# Training needs 15 minutes.
HISTORY_S, LOG_S = 960, 400


async def furnish(folder: Path, plc: str, webhook: str) -> str:
    """Returns the fingerprint of a certificate that waits to be trusted."""
    _write_configs(folder, plc, webhook)
    _write_logs(folder)
    _write_tables(folder)
    await _record_history(folder / "gateway.yaml")
    shutil.copytree(ROOT / "systemd", folder / "systemd")
    (folder / "tls").mkdir()
    stranger = own_identity(folder / "tls").certificate_der
    TrustList(folder / "state", Peer.HMI).admit(stranger)
    (folder / "plc.der").write_bytes(stranger)
    return fingerprint(stranger)


def _write_configs(folder: Path, plc: str, webhook: str) -> None:
    shutil.copytree(ROOT / "models/demo", folder / "models/demo")
    shutil.copytree(ROOT / "config", folder / "config", ignore=shutil.ignore_patterns("state"))
    document = yaml.safe_load((ROOT / "config/tube-line.yaml").read_bytes())
    line = document["lines"]["tube"]
    line["plc"]["endpoint"] = plc
    line["pressure_model"], line["flow"]["model"] = "pressure.json", "flow.json"
    document |= {"state_dir": "state", "notify": {"night_shift": {"url_file": "night-shift"}}}
    (folder / "night-shift").write_text(webhook)
    for name in ("gateway.yaml", "line.yaml"):
        (folder / name).write_text(yaml.safe_dump(document, sort_keys=False))
    for name in ("pressure.json", "pressure.candidate.json", "pressure.previous.json", "flow.json"):
        shutil.copy(ROOT / "models/demo" / f"{name.partition('.')[0]}.json", folder / name)


def _write_logs(folder: Path) -> None:
    for seed, name in enumerate(("monday.csv", "tuesday.xlsx", "friday.csv", "trial.csv")):
        start = {"screw_speed": 60 + 15 * seed}
        _write(folder / name, list(log_rows(Scenario(seed=seed, duration_s=LOG_S, start=start))))


def _write_tables(folder: Path) -> None:
    resin, temperatures = RESINS["PP"], range(40, 250, 15)
    viscosities = [
        {"temperature": t, "shear_rate": r, "viscosity": viscosity_pa_s(resin.viscosity, t, r)}
        for t, r in product((200, 220, 240), (10, 100, 1000))
    ]
    densities = [
        {"temperature": t, "pressure": bar, "density": density_g_cm3(resin.tait, t, bar)}
        for t, bar in product(temperatures, (200, 600, 1000))
    ]
    _write(folder / "viscosity.csv", viscosities)
    _write(folder / "pvt.csv", densities)
    _write(folder / "runs.csv", steady_runs("tube-line-45", 1)[::4])
    _write(folder / "points.csv", [{"screw_speed": 80, "head": 150, "melt_temperature": 225}])


def _write(path: Path, rows: list[dict]) -> None:
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(table)


async def _record_history(path: Path) -> None:
    config = load_config(path)
    config.state_dir.mkdir()
    async with Store(config.state_dir, config.history) as store:
        service = SimulatedService(config, store)
        service.seconds = round((HISTORY_FROM - START).total_seconds())
        for _ in range(HISTORY_S):
            await service.step()
        catch = {"grams": 970, "seconds": 120}
        await ActionRunner(service.live_lines, store).perform(
            "anna", "tube", "EnterTimedCatch", catch
        )
        await store.flush()
