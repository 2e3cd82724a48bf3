"""Of a long recording, the unbroken stretches that teach the most."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extruder_gateway.core.line_state import PRODUCING
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MANDREL_TURNS, SCREW_SPEED
from extruder_gateway.training.pressure.recordings import DAY_S, Recording
from extruder_models.arrays import Indices

# Cleaning takes every row in turn, and more rows than this no longer change the model.
MOST_LEARNED_ROWS = 150_000
# At a row a second, two periods of the blind test.
STRETCH_ROWS = 4500
# Stretches are judged by one row in so many.
SURVEY_ROWS = 60
# Settings count as the same within this share of the speed, and of the mandrel's span.
SPEED_STEP, MANDREL_STEP = 0.1, 0.005


def shortened(recordings: Sequence[Recording], settings: LineSettings) -> list[Recording]:
    """All of them, where they are short enough."""
    paced = [recording.each_second() for recording in recordings]
    total = sum(len(recording.time_s) for recording in paced)
    if total <= MOST_LEARNED_ROWS:
        return list(recordings)
    numbers = [np.arange(len(recording.time_s)) // STRETCH_ROWS for recording in paced]
    surveys = [recording.take(np.s_[::SURVEY_ROWS]) for recording in paced]
    chosen = choose(surveys, [each[::SURVEY_ROWS] for each in numbers], settings)
    kept = []
    for recording, each, picked in zip(paced, numbers, chosen, strict=True):
        part = recording.take(np.isin(each, picked))
        note = f"{len(part.time_s):,} of its {len(each):,} rows were chosen to learn from."
        if picked:
            kept.append(replace(part, notes=[*part.notes, note]))
    if unused := [one.name for one, picked in zip(paced, chosen, strict=True) if not picked]:
        note = f"Nothing was chosen from {', '.join(unused)}."
        kept[-1] = replace(kept[-1], notes=[*kept[-1].notes, note])
    return kept


def choose(
    surveys: Sequence[Recording], numbers: Sequence[Indices], settings: LineSettings
) -> list[list[int]]:
    """`numbers` has the stretch of each surveyed row. Returns those chosen of each survey.

    Each turn takes the stretch that adds most. A day or a setting is worth the less the more of it
    is taken already, so that one which is seldom run gets its place beside the usual one.
    """
    offers = {
        (index, int(number)): _lessons(survey.take(each == number), settings)
        for index, (survey, each) in enumerate(zip(surveys, numbers, strict=True))
        for number in np.unique(each)
    }
    # A short log makes a short stretch, and leaves room for more.
    sizes = {(i, number): np.sum(numbers[i] == number) * SURVEY_ROWS for i, number in offers}
    taken: Counter[tuple[object, ...]] = Counter()

    def gain(stretch: tuple[int, int]) -> float:
        return sum(math.log1p(rows / (1 + taken[key])) for key, rows in offers[stretch].items())

    chosen: list[list[int]] = [[] for _ in surveys]
    room = MOST_LEARNED_ROWS
    while fitting := [stretch for stretch in offers if sizes[stretch] <= room]:
        best = max(fitting, key=gain)
        # With no production at all, one stretch is enough for cleaning to say what is wrong.
        if not offers[best] and any(chosen):
            break
        taken.update(offers.pop(best))
        room -= sizes[best]
        chosen[best[0]].append(best[1])
    return [sorted(picked) for picked in chosen]


def _lessons(survey: Recording, settings: LineSettings) -> Counter[tuple[object, ...]]:
    """How many steady rows with a sound pressure there are of each day, and of each setting."""
    speed, top = survey.signals[SCREW_SPEED], settings.inputs[SCREW_SPEED].high
    held = np.abs(np.diff(speed, prepend=np.nan)) < SPEED_STEP * speed
    rows = survey.take(held & (speed > max(PRODUCING * top, 0)))
    speeds = np.log(rows.signals[SCREW_SPEED]) // SPEED_STEP
    turns = np.zeros(len(speeds))
    if MANDREL_TURNS in rows.signals:
        step = MANDREL_STEP * settings.inputs[MANDREL_TURNS].span
        turns = np.nan_to_num(np.round(rows.signals[MANDREL_TURNS] / step))
    lessons: Counter[tuple[object, ...]] = Counter()
    for name in (name for name in settings.pressures if name in rows.signals):
        low, high = settings.pressures[name].possible
        values = rows.signals[name]
        sound = (low <= values) & (values <= high) & ~rows.suspect.get(name, np.False_)
        lessons.update((name, day) for day in (rows.time_s[sound] // DAY_S).tolist())
        lessons.update((name, *at) for at in np.column_stack([speeds, turns])[sound].tolist())
    return lessons
