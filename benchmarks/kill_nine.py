"""Kills the service at random moments while an HMI enters values, and counts what was lost.

python -m benchmarks.kill_nine [--kills 50]
"""

import argparse
import asyncio
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.kill_nine import (
    kill_repeatedly,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as folder:
        tally = asyncio.run(kill_repeatedly(Path(folder), kills, longest_run_s=3))
    print(f"Kills: {kills}")
    print(f"Damaged databases: {tally.damaged}")
    print(f"Confirmed entries: {len(tally.confirmed)}, of which lost: {len(tally.lost)}")
    print(f"Saved states older than a confirmed entry: {tally.forgotten_states}")
    print(f"Longest time from the last stored cycle to the kill: {tally.longest_gap_s:.2f} s")


if __name__ == "__main__":
    main()
