"""A reading that stands still when it should move."""

from extruder_gateway.core.faults import Fault
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.stillness import FROZEN_S
from extruder_gateway.core.timing import held, lasted
from extruder_models.relations import Response

# The expected pressure must have moved by all of: a share of the reading, steps of the tag's
# resolution, and a share of the span (a common deadband, where the tag has never shown its own).
MOVED_SHARE = 0.08
MOVED_STEPS = 4.0
DEADBAND_SPAN, NOISY_DEADBAND_SPAN = 0.02, 0.002
CONFIRM_S, CONFIRM_REPEATS = 10.0, 10
# It tracks again within this share of the expected pressure.
TRACKS = 0.3
# How far a pressure may be from its usual value, where no model estimates it.
UNMODELLED_DOUBT = 0.2
NEVER_MOVED_S = 120.0
# A real dead transducer wanders by 4% over a day.
ALIVE_SHARE, ALIVE_BAR = 0.1, 5.0


def watch_frozen(
    transducer: Transducer,
    signal: PressureSignal,
    expected: tuple[float, float] | None,
    step_s: float,
    trained: Response | None,
) -> None:
    """`expected` is a pressure and its half-width, from the other signals."""
    reading, stillness, findings = transducer.reading, transducer.stillness, transducer.findings
    if reading is None:
        return
    stillness.update(reading, step_s)
    if expected is not None and (not stillness.repeats or transducer.expected_when_moved is None):
        transducer.expected_when_moved = expected[0]
    if findings.found and Fault.FROZEN in findings.found:
        if reading != transducer.frozen_at:
            transducer.frozen_at = None
        tracks = expected is None or abs(reading - expected[0]) < TRACKS * reading + expected[1]
        findings.probe(Fault.FROZEN, tracks and transducer.frozen_at is None, step_s)
    if not stillness.repeats:
        transducer.left_behind_s = None
        return

    noisy_in_training = trained is not None and trained.noisy
    deadband = (NOISY_DEADBAND_SPAN if noisy_in_training else DEADBAND_SPAN) * signal.span
    step = deadband if stillness.resolution is None else MOVED_STEPS * stillness.resolution
    moved = (
        expected is not None
        and transducer.expected_when_moved is not None
        and abs(expected[0] - transducer.expected_when_moved)
        > max(MOVED_SHARE * abs(reading), step) + expected[1]
    )
    transducer.left_behind_s = held(transducer.left_behind_s, moved, step_s)
    if stillness.lost_its_noise(trained.most_repeats if trained else None):
        _fail(transducer, "though it is normally noisy")
    elif (
        stillness.still_s >= FROZEN_S
        and stillness.repeats >= CONFIRM_REPEATS
        and lasted(transducer.left_behind_s, CONFIRM_S)
    ):
        _fail(transducer, "while the other signals say it should have moved")
    elif noisy_in_training and stillness.resolution is None and stillness.still_s > NEVER_MOVED_S:
        findings.add(
            Fault.NEVER_MOVED,
            f"Has read exactly {reading:.1f} bar from the start, though it was noisy in training. "
            "A frozen tag cannot be told from a filtered one until the speed changes.",
        )


def watch_revival(transducer: Transducer, *, dead_in_training: bool) -> None:
    """A transducer that never moved is believed once it does, under load."""
    reading = transducer.reading
    if reading is None:
        return
    if transducer.first_loaded is None:
        transducer.first_loaded = reading
    change = abs(reading - transducer.first_loaded)
    if change > (max(ALIVE_SHARE * abs(reading), ALIVE_BAR) if dead_in_training else 0):
        transducer.findings.remove(Fault.NEVER_MOVED)


def _fail(transducer: Transducer, why: str) -> None:
    transducer.frozen_at = transducer.reading
    reason = (
        f"Frozen at {transducer.reading:.1f} bar, {why}. Check the amplifier and the PLC's tag."
    )
    transducer.findings.add(Fault.FROZEN, reason)
