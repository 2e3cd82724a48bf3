"""Runs many shifts."""

import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from testbed.campaign.cache import trained_model
from testbed.campaign.judge import Verdict, judge
from testbed.campaign.playing import play
from testbed.campaign.shifts import Shift
from testbed.campaign.twin import safe_twin


def judge_shift(shift: Shift, folder: Path, *, twins: bool = False) -> Verdict:
    try:
        played = play(shift, folder)
    except Exception as error:  # noqa: BLE001  A bug fails its shift, and the others go on.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Verdict(shift, crash=f"{error!r} at {Path(place.filename).name}:{place.lineno}")
    verdict = judge(played)
    if twins:
        for miss in verdict.misses:
            miss.twin = safe_twin(shift, miss.pressure, miss.at_s, miss.end_s)
    return verdict


def judge_shifts(
    shifts: Iterable[Shift], folder: Path, jobs: int = 1, *, twins: bool = False
) -> Iterator[Verdict]:
    shifts = list(shifts)
    plants = {shift.plant.name: shift.plant for shift in shifts if shift.trained}
    with ExitStack() as stack:
        each = stack.enter_context(ProcessPoolExecutor(jobs)).map if jobs > 1 else map
        # First, so that no two jobs train the same model.
        list(each(partial(trained_model, folder=folder), plants.values()))
        yield from each(partial(judge_shift, folder=folder, twins=twins), shifts)
