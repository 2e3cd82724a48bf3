"""Hand-made views of a calm line, shown to one detector of its head transducer."""

from random import Random

from extruder_gateway.core.health import Diagnosis
from extruder_gateway.core.pressure.detectors.view import LineView, View
from extruder_gateway.core.pressure.load import Load
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import LineState

SIGNALS = {
    "p1": PressureSignal("p1", "bar", 0, 1400),
    "p3": PressureSignal("p3", "bar", 0, 1400),
    "head": PressureSignal("head", "bar", 0, 700, alarm_high=260),
    "die": PressureSignal("die", "bar", 0, 500, after_screen=True),
}
USUAL = {"p1": 50.0, "p3": 160.0, "head": 150.0, "die": 110.0}
CALM = {
    "state": LineState.Running,
    "others": {"p3": 160.0, "die": 110.0},
    "current_share": 1.0,
    "speed_rpm": 80.0,
    "speed_step": 0.0,
    "step_s": 1.0,
    "beats": {},
    "resolution": 0.01,
    "estimate": None,
    "comparison": None,
}


def noisy(bar, deviation=1.0):
    random = Random(1)
    return lambda: random.gauss(bar, deviation)


class Bench:
    """The detector's evidence goes to a `Diagnosis`, since it is shown the faults that stand."""

    def __init__(self, detector, **conditions):
        self.detector, self.conditions = detector, CALM | conditions
        self.diagnosis, self.now_s, self._before = Diagnosis(), 0.0, {}
        self.ever = set()

    def run(self, cycles, reading, **conditions):
        """`reading` may be a function. Conditions hold until they are changed."""
        self.conditions |= conditions
        for _ in range(cycles):
            view = self._view(reading() if callable(reading) else reading, **self.conditions)
            evidence = self.detector.step(view)
            self.diagnosis.weigh(filter(None, [evidence]), self.now_s, view.line.step_s)
            self.ever |= self.faults
        return self

    def ramp(self, cycles, start, end, **conditions):
        for cycle in range(1, cycles + 1):
            self.run(1, start + (end - start) * cycle / cycles, **conditions)
        return self

    @property
    def faults(self):
        return set(self.diagnosis.found)

    @property
    def reason(self):
        return self.diagnosis.verdict()[1]

    def _view(self, reading, *, others, current_share, resolution, estimate, comparison, **line):
        self.now_s += line["step_s"]
        readings = others | ({} if reading is None else {"head": reading})
        steps = {name: abs(bar - self._before.get(name, bar)) for name, bar in readings.items()}
        self._before = readings
        shares = {name: bar / USUAL[name] for name, bar in readings.items()}
        line = LineView(
            now_s=self.now_s,
            producing=line["state"] is LineState.Running,
            load=Load(USUAL, shares, current_share),
            readings=readings,
            steps_bar=steps,
            signals=SIGNALS,
            **line,
        )
        faults = self.diagnosis.found
        return View(line, SIGNALS["head"], reading, resolution, faults, estimate, comparison, None)
