"""A simulated month through the cycle and the store at full speed, with faults, stops and actions.

The line has a feeder, a wall gauge and a watched tag. Reading the history back fills a bounded
cache, which is shown beside the memory as the share that is full.

python -m benchmarks.month_soak [--days 30]
"""

import argparse
import asyncio
import time
from contextlib import suppress
from statistics import linear_regression
from tempfile import TemporaryDirectory

import psutil

from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.core.actions import RefusedError
from extruder_gateway.memory import release_free_memory, tune_memory
from extruder_gateway.service.loaded_config import load_models
from extruder_gateway.store.layout import read_marks
from extruder_sim.scenario import Event, Fault, SetPoints
from testbed.simulated_service import START, SimulatedService, simulated_service

HOUR_S = 3600
FAULTS = ("dead_bridge", "open_loop", "frozen", "bad_status", "spikes")
PRESSURES = ("p1", "p2", "p3", "head", "p4", "p3", "head")
REPORTS = 10


async def begin_hour(service: SimulatedService, hour: int) -> int:
    """Plays the plant and its operators. Returns how many of their actions were confirmed."""
    simulation, pressure = service.simulation, PRESSURES[hour // 6 % len(PRESSURES)]
    actions: list[tuple[str, dict[str, object]]] = []
    speed_rpm = 0 if hour % 24 == 23 else 60 + 10 * (hour % 5)
    simulation.apply(SetPoints(screw_speed=speed_rpm, line_speed=0.12 * speed_rpm))
    match hour % 6:
        case 0:
            simulation.apply(Event.model_validate({"kind": "hopper_bridge", "duration_s": 120}))
        case 1:
            kind = FAULTS[hour // 6 % len(FAULTS)]
            simulation.apply(Fault.model_validate({"kind": kind, "signal": pressure}))
        case 2:
            simulation.clear_faults()
            actions.append(("RecordTransducerReplaced", {"pressure": pressure}))
        case 3:
            simulation.apply(Event.model_validate({"kind": "screen_clog"}))
        case 4:
            simulation.clear_events()
            actions.append(("RecordScreenChange", {}))
        case 5:
            service.line_runner.configure(
                service.config, load_models(service.config).settings, service.now
            )
    active = service.live_lines.lines["line0"].cycle.state.alarms.active
    actions += [("Acknowledge", {"alarm": alarm}) for alarm in active]
    action_runner, confirmed = ActionRunner(service.live_lines, service.store), 0
    for action, parameters in actions:
        with suppress(RefusedError):
            await action_runner.perform("soak", "line0", action, parameters)
            confirmed += 1
    return confirmed


async def soak(folder: str, days: float) -> None:
    hours, process = max(round(days * 24), 1), psutil.Process()
    print(f"Simulated. History is kept for {days / 4:g} days, so that its size can level off.")
    print("   day  memory MB  cache  files  tasks  history MB  state bytes  cycles lost  cycles/s")
    async with simulated_service(folder, 1, equipped=True, days=days / 4) as service:
        store, confirmed, lost, started_s = service.store, 0, 0, time.perf_counter()
        memory_mb: dict[float, float] = {}
        for hour in range(hours):
            confirmed += await begin_hour(service, hour)
            for _ in range(HOUR_S // 60):
                start = service.now
                for _ in range(60):
                    await service.step()
                await store.flush()
                lost += 60 - len(
                    await store.series("line0", "Heartbeat", start, service.now, limit=60)
                )
            if (hour + 1) % max(hours // REPORTS, 1) == 0:
                release_free_memory()
                day, cache = (service.now - START).total_seconds() / 86400, read_marks.cache_info()
                memory_mb[day] = process.memory_info().rss / 1e6
                print(
                    f"{day:6.2f}{memory_mb[day]:11.1f}{cache.currsize / cache.maxsize:7.0%}"
                    f"{process.num_fds():7}"
                    f"{len(asyncio.all_tasks()):7}{store.history.size_bytes / 1e6:12.1f}"
                    f"{len(store.states['line0'].text):13}{lost:13}"
                    f"{service.seconds / (time.perf_counter() - started_s):10.0f}",
                    flush=True,
                )
        audited = len(await store.audit(limit=confirmed + 1))
        print(f"{confirmed} actions confirmed, {audited} audited. Problem: {store.problem}")
    times = list(memory_mb)
    for name, half in ("first", times[: len(times) // 2]), ("second", times[len(times) // 2 :]):
        if len(half) > 1:
            slope, _ = linear_regression(half, [memory_mb[day] for day in half])
            print(f"In the {name} half, memory changed by {slope:+.3f} MB a day.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=30)
    days = parser.parse_args().days
    tune_memory(lines=1)
    with TemporaryDirectory() as folder:
        asyncio.run(soak(folder, days))


if __name__ == "__main__":
    main()
