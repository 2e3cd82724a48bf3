"""What the screw's speed and the mandrel alone make of each signal."""

import math

from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED
from extruder_models.relations import SPEED_EXPONENT

# Settings this little outside the trained ones still count as known.
NEAR_TRAINED = 0.1


class Baseline:
    """From the model where it has the signal. Else a power law, of which only ratios count."""

    def __init__(self, settings: LineSettings) -> None:
        self.names = [*settings.pressures, *{MOTOR_CURRENT} & settings.inputs.keys()]
        self.relations = settings.pressure_model.relations if settings.pressure_model else None
        speeds = self.relations.speed_rpm if self.relations else settings.inputs[SCREW_SPEED]
        self.middle_rpm = (max(speeds.low, 0.0) + speeds.high) / 2

    def at(self, speed_rpm: float, turns: float | None) -> dict[str, float]:
        baselines = dict.fromkeys(self.names, math.pow(speed_rpm, SPEED_EXPONENT))
        if relations := self.relations:
            trained = relations.baselines(speed_rpm, turns)
            baselines.update(zip(relations.responses, trained, strict=True))
        return baselines

    def extrapolation(self, speed_rpm: float, turns: float | None) -> float:
        return self.relations.extrapolation(speed_rpm, turns) if self.relations else 0.0
