"""The demo's line, driven by the simulator or by hand."""

from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.cycle import Cycle, CycleState
from extruder_gateway.core.frame import Absence, Frame, NoReading
from extruder_sim.scenario import Scenario, SetPoints
from extruder_sim.simulation import Simulation
from testbed.simulated_line import CONFIGS, frame_of

BAD = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")
OFFLINE = NoReading(Absence.NO_CONNECTION, "the PLC does not answer")
WAITING = NoReading(Absence.WAITING, "no value has come yet")
UNWIRED = object()
PRESSURES = ("p1", "p2", "p3", "head", "p4")
SAVED = TypeAdapter(CycleState)


@cache
def demo_settings():
    return load_settings(load_config(CONFIGS / "tube-line.yaml"), "tube")


def pressure_settings(**changes):
    return replace(demo_settings(), product=None, **changes)


class Line:
    """A simulated line in production, some of whose readings a test overrides."""

    def __init__(self, settings=None, warm_s=90, **scenario):
        self.settings = settings or pressure_settings()
        self.cycle = Cycle(self.settings)
        self.simulation = Simulation(Scenario.model_validate({"seed": 21} | scenario))
        self.run(warm_s)

    def run(self, seconds=1, **overrides):
        """An override is a reading, or a function of the healthy one."""
        for _ in range(seconds):
            step = self.simulation.step()
            readings = dict(frame_of(step).readings)
            for name, given in overrides.items():
                readings[name] = given(readings[name]) if callable(given) else given
            readings = {name: x for name, x in readings.items() if x is not UNWIRED}
            self.result, self.true = self.cycle.step(Frame(step.time_s, readings)), step.true
        return self

    def set(self, **set_points):
        self.simulation.apply(SetPoints(**set_points))
        return self

    def restart(self, downtime_s=5, settings=None):
        saved = SAVED.validate_json(SAVED.dump_json(self.cycle.state))
        self.cycle = Cycle(settings or self.settings, saved, downtime_s)
        return self

    def output(self, name):
        return self.result.values[[output.name for output in self.cycle.outputs].index(name)]

    def __getitem__(self, name):
        return self.output(name).value

    def status(self, name):
        return self.output(name).status

    def error(self, pressure):
        return abs(self[f"{pressure}.Best"] / self.true[pressure] - 1)

    def message(self, name):
        return next(alarm.message for alarm in self.result.alarms if alarm.name == name)

    @property
    def alarms(self):
        return set(self["Alarms"].split())
