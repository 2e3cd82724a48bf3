from statistics import fmean

from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run


def steps(duration_s, **scenario):
    return list(run(Scenario.model_validate({"duration_s": duration_s, **scenario})))


def true_means(window):
    return {name: fmean(step.true[name] or 0 for step in window) for name in window[0].true}


def readings(window, signal):
    return [step.readings[signal] for step in window]
