"""A reading that loses the screw's beat: a plugged port, or a transducer losing its fill.

At a steady speed this is the only sign of either, and it comes long before any disagreement.
"""

from dataclasses import dataclass

from extruder_gateway.core.faults import Fault, Findings

# The mean step of this many samples is known to about 8%.
RECENT_SAMPLES, USUAL_SAMPLES = 60, 1200
# The first samples after a change still hold its transient.
SETTLING_SAMPLES, LEARNED_SAMPLES = 60, 200
# Electronic noise alone leaves under half of the steps.
LOST, BACK = 0.58, 0.8
# The beat's size depends on pressure and, by aliasing, on speed.
SAME_SPEED, SAME_PRESSURE = 0.02, 0.3
# After such a change of speed, comparing it with the others is the better test.
OTHER_SPEED = 0.3
# A start, a surge or a spike is no measure of the beat.
LARGEST_STEP = 3.0


@dataclass(slots=True)
class Beat:
    speed_rpm: float = 0.0
    pressure_bar: float = 0.0
    samples: int = 0
    recent_bar: float = 0.0
    usual_bar: float = 0.0

    @property
    def share(self) -> float | None:
        """Of its usual size."""
        learned = self.samples >= LEARNED_SAMPLES and self.usual_bar > 0
        return self.recent_bar / self.usual_bar if learned else None

    def update(self, reading: float, previous: float, speed_rpm: float, *, doubted: bool) -> None:
        steady = (
            abs(speed_rpm - self.speed_rpm) <= SAME_SPEED * speed_rpm
            and abs(reading - self.pressure_bar) <= SAME_PRESSURE * self.pressure_bar
        )
        if not (steady or doubted):
            self.speed_rpm, self.pressure_bar, self.samples = speed_rpm, reading, 0
            return
        step = abs(reading - previous)
        self.samples += 1
        settled = self.samples - SETTLING_SAMPLES
        if settled <= 0:
            self.recent_bar += (step - self.recent_bar) / min(self.samples, SETTLING_SAMPLES / 4)
            self.usual_bar = self.recent_bar
            return
        if settled > SETTLING_SAMPLES and step > LARGEST_STEP * self.usual_bar:
            step = LARGEST_STEP * self.usual_bar
        self.recent_bar += (step - self.recent_bar) / RECENT_SAMPLES
        if not doubted:
            gain = 1 / (settled if settled < USUAL_SAMPLES else USUAL_SAMPLES)
            self.pressure_bar += gain * (reading - self.pressure_bar)
            if self.samples < LEARNED_SAMPLES or self.recent_bar > BACK * self.usual_bar:
                self.usual_bar += gain * (step - self.usual_bar)


def judge_beat(
    beat: Beat, others: list[Beat], findings: Findings, speed_rpm: float, step_s: float
) -> None:
    """Where the others calm down too, the feed has steadied or the PLC filters differently."""
    share = beat.share
    if share is None:
        return
    other_speed = abs(speed_rpm - beat.speed_rpm) > OTHER_SPEED * beat.speed_rpm
    findings.probe(Fault.LOST_BEAT, share > BACK or other_speed, step_s)
    if share < LOST and not other_speed:
        shares = [other.share for other in others]
        if not shares or any(its is not None and its > BACK for its in shares):
            findings.add(
                Fault.LOST_BEAT,
                "No longer shows the screw's beat. Check for a plugged port or a loss of fill.",
            )
        elif Fault.LOST_BEAT not in findings.found:
            beat.samples = 0
