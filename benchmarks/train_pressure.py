"""Time and memory of `train pressure` with defaults, at the paper's size and at ten times that.

python -m benchmarks.train_pressure. The logs are simulated.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from extruder_sim.tables import log_rows, write_rows
from testbed.simulated_logs import training_scenario

RUN_ROWS = 13_400
CONFIG = Path(__file__).parents[1] / "config" / "extrudex-pp.yaml"


def measure(what: str, config: Path | str, *logs: Path) -> None:
    command = [sys.executable, "-m", "extruder_gateway", "train", "pressure", config, *logs]
    started, peak, cpu_s = time.monotonic(), 0, {}
    trainer = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while trainer.poll() is None:
        with suppress(psutil.Error):
            family = [trainer, *trainer.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
            cpu_s |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
        time.sleep(0.1)
    if trainer.returncode:
        sys.exit("Training failed.")
    print(
        f"{what}: {time.monotonic() - started:.0f} s, "
        f"{sum(cpu_s.values()):.0f} s of CPU, {peak / 1e6:.0f} MB at most, workers included"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name) / f"run{seed}.csv" for seed in range(50)]
        for seed, path in enumerate(paths):
            scenario = training_scenario("extrudex-pp", seed, duration_s=RUN_ROWS)
            with path.open("w") as file:
                write_rows(log_rows(scenario), file)
        for logs in (paths[:5], paths):
            config = shutil.copy(CONFIG, tempfile.mkdtemp(dir=name))
            measure(f"{len(logs) * RUN_ROWS:,} rows in {len(logs)} logs", config, *logs)
