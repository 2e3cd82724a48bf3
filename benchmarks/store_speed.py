"""What storing costs beside the cycle, and how long reading takes. Simulated readings.

python -m benchmarks.store_speed [--lines 200] [--days 7]
"""

import argparse
import asyncio
import gc
import time
from collections.abc import Awaitable
from datetime import timedelta
from tempfile import TemporaryDirectory
from unittest.mock import patch

from extruder_gateway.core.cycle import Cycle, CycleResult
from extruder_gateway.core.frame import Frame
from extruder_gateway.memory import tune_memory
from extruder_gateway.store.layout import RowLayout
from testbed.simulated_service import START, simulated_service

WARM_UP, MEASURED = 120, 120
TRENDED = ["p3.Best", "p3.Estimated", "p3.Uncertainty", "p3.Source", "tube.WeightPerMetre"]


async def writing(folder: str, lines: int) -> None:
    step, in_cycles_s = Cycle.step, 0.0

    def timed_step(cycle: Cycle, frame: Frame) -> CycleResult:
        nonlocal in_cycles_s
        started_s = time.thread_time()
        result = step(cycle, frame)
        in_cycles_s += time.thread_time() - started_s
        return result

    async with simulated_service(folder, lines) as service:
        gc.freeze()
        tune_memory(lines)
        for _ in range(WARM_UP):
            await service.step()
        await service.store.flush()
        started_s = time.process_time()
        with patch.object(Cycle, "step", timed_step):
            for _ in range(MEASURED):
                await service.step()
                await service.store.flush()
        rest_s = time.process_time() - started_s - in_cycles_s
        state_bytes = len(service.store.states["line0"].text)
    print(f"{lines} lines, CPU per cycle: {1000 * in_cycles_s / MEASURED:.1f} ms in the cycles,")
    print(f"  {1000 * rest_s / MEASURED:.1f} ms in all else. A saved state is {state_bytes} bytes.")


async def reading(folder: str, days: float) -> None:
    async with simulated_service(folder, 1) as service:
        store, line, rows = service.store, service.live_lines.lines["line0"], []
        layout = RowLayout(line.name, list(line.config.tags), line.cycle.outputs)
        for _ in range(600):
            await service.step()
            assert line.latest is not None
            rows.append(layout.pack(line.latest.frame.readings, line.latest.result.values, True))
        # The same ten minutes over and over: reading costs the same whatever the values.
        while service.seconds < days * 86400:
            for row in rows:
                store.record_cycle(service.now, [row])
                service.seconds += 1
            await store.flush()
        end, hour = service.now, timedelta(hours=1)
        size = store.history.size_bytes / service.seconds
        print(
            f"{days:g} days of one line with {len(layout.outputs)} outputs, {size:.0f} B a cycle:"
        )

        async def export_a_day() -> None:
            async for _ in store.export(service.config, "line0", end - 24 * hour, end):
                pass

        await _timed("trend of it all", store.trend("line0", TRENDED, START, end))
        await _timed("trend of 5 hours", store.trend("line0", TRENDED, end - 5 * hour, end))
        await _timed("trend of an hour", store.trend("line0", TRENDED, end - hour, end))
        await _timed("10,000 points", store.series("line0", "p3.Best", START, end, limit=10_000))
        await _timed("export of a day", export_a_day())


async def _timed(what: str, work: Awaitable[object]) -> None:
    started_s, cpu_s = time.perf_counter(), time.process_time()
    await work
    elapsed_s, cpu_s = time.perf_counter() - started_s, time.process_time() - cpu_s
    print(f"  {what}: {1000 * elapsed_s:.0f} ms ({1000 * cpu_s:.0f} ms of CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--days", type=float, default=7)
    options = parser.parse_args()
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        asyncio.run(writing(first, options.lines))
        asyncio.run(reading(second, options.days))


if __name__ == "__main__":
    main()
