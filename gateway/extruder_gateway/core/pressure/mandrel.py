"""A new mandrel entry that no pressure follows is wrong."""

import numpy as np

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.faults import Fault
from extruder_gateway.core.pressure.estimator import Estimator
from extruder_gateway.core.signals import MANDREL_TURNS
from extruder_gateway.core.timing import held, lasted
from extruder_models.relations import Relations

# An entry that should move the pressures by this share is wrong if they go less than this part of
# the way in this time.
EFFECT, FOLLOWED, ANSWERED_S = 0.03, 0.3, 20.0


def judge_entry(
    drive: Drive,
    relations: Relations,
    estimator: Estimator,
    usual: list[float],
    healthy: tuple[bool, ...],
    step_s: float,
) -> bool:
    """Whether a new entry is still waiting for the pressures to answer it.

    `usual` holds the residuals of the reference level.
    """
    mandrel, speed_rpm = drive.inputs.get(MANDREL_TURNS), drive.speed_rpm
    if mandrel is None or mandrel.reading is None or speed_rpm is None:
        return False
    entered, agreed = mandrel.reading, drive.agreed_turns
    wrong = False
    if agreed is not None and agreed != entered:
        used = [index for index in range(len(estimator.pressures)) if healthy[index]]
        old = np.array(relations.baselines(speed_rpm, agreed))
        effect = ((relations.baselines(speed_rpm, entered) - old) / estimator.scales)[used]
        moved = (estimator.baselines - old) / estimator.scales + estimator.smoothed - usual
        matters = bool(effect @ effect > EFFECT**2 * len(used))
        drive.new_turns_s = held(drive.new_turns_s, matters, step_s)
        if matters and not lasted(drive.new_turns_s, ANSWERED_S):
            return True
        wrong = matters and moved[used] @ effect < FOLLOWED * (effect @ effect)
    if wrong:
        reason = f"Went from {agreed:g} to {entered:g} turns, and no pressure followed."
        mandrel.findings.add(Fault.CONTRADICTED, f"{reason} Check the entry.")
    else:
        drive.agreed_turns, drive.new_turns_s = entered, None
        mandrel.findings.remove(Fault.CONTRADICTED)
    return False
