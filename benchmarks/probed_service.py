"""The real command line, with one more task, which prints a line of figures after each cycle.

python -m benchmarks.probed_service run CONFIG
"""

import asyncio
import json
import time

from extruder_gateway.cli.app import main
from extruder_gateway.service import process
from extruder_gateway.service.daemon import Daemon


class ProbedDaemon(Daemon):
    async def run(self) -> None:
        probing = asyncio.create_task(self._probe())
        try:
            await super().run()
        finally:
            probing.cancel()

    async def _probe(self) -> None:
        metrics = self.metrics
        while True:
            await self.live_lines.next_cycle()
            # The OPC UA server goes first, so that publishing counts as part of the cycle.
            await asyncio.sleep(0)
            figures = {
                "late_s": metrics.lateness_s + time.monotonic() - metrics.last_cycle_monotonic_s,
                "cycles": metrics.cycles,
                "skipped": metrics.skipped_cycles,
                "reloads": metrics.reloads,
                "refused_reloads": metrics.refused_reloads,
                "tasks": len(asyncio.all_tasks()),
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    process.Daemon = ProbedDaemon
    main()
