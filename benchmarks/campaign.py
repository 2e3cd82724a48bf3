"""Random shifts, judged by the true pressure: python -m benchmarks.campaign FIRST_SEED COUNT"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.campaign.drawing import draw
from testbed.campaign.playing import play
from testbed.campaign.report import failure, figures
from testbed.campaign.running import judge_shift, judge_shifts
from testbed.campaign.trace import trace
from testbed.campaign.twin import safe_twin


def natural(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def seed_list(text: str) -> list[int]:
    return [natural(seed) for seed in text.split(",")]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.campaign", description=__doc__)
    add = parser.add_argument
    add("first_seed", type=natural, nargs="?", default=0)
    add("count", type=natural, nargs="?", default=1000)
    add("--seeds", type=seed_list, help="these seeds instead, as in 3,17,40")
    add("--jobs", type=natural, default=1)
    add("--cache", type=Path, metavar="DIR", help="keep simulated runs and models here")
    add("--show", type=natural, metavar="SEED", help="print the shift as a scenario file")
    add("--twins", action="store_true", help="search for a safe twin of each miss")
    add("--twin", action="store_true", help="with --show, print the twin of its first miss")
    add("--trace", type=natural, metavar="SEED", help="print the shift over time")
    add("--from", type=natural, dest="from_s", default=0, help="with --trace, in seconds")
    add("--to", type=natural, dest="to_s", help="with --trace, in seconds")
    add("--every", type=natural, dest="every_s", default=60, help="with --trace, in seconds")
    given = parser.parse_args()
    if given.twin and given.show is None:
        parser.error("--twin needs --show SEED. To search for every miss's twin, use --twins.")
    return given


def main(given: argparse.Namespace, folder: Path) -> None:
    if given.twin:
        verdict = judge_shift(draw(given.show), folder)
        if not verdict.misses:
            raise SystemExit(verdict.crash or f"Shift {given.show} has no miss, and so no twin.")
        miss = verdict.misses[0]
        print(safe_twin(verdict.shift, miss.pressure, miss.at_s, miss.end_s).as_file(), end="")
    elif given.show is not None:
        print(draw(given.show).as_file(), end="")
    elif given.trace is not None:
        played = play(draw(given.trace), folder)
        print(*trace(played, given.from_s, given.to_s, max(given.every_s, 1)), sep="\n")
    else:
        seeds = given.seeds or range(given.first_seed, given.first_seed + given.count)
        verdicts = []
        for verdict in judge_shifts(map(draw, seeds), folder, given.jobs, twins=given.twins):
            verdicts.append(verdict)
            if line := failure(verdict):
                print(line, flush=True)
        print(figures(verdicts))


if __name__ == "__main__":
    given = arguments()
    with TemporaryDirectory() as scratch:
        main(given, given.cache or Path(scratch))
