"""What the line measures, and what only the simulator knows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Signal:
    node: str
    unit: str
    description: str


FEEDER, WALL_GAUGE = "feeder_throughput", "wall_thickness"
SIGNALS = {
    "screw_speed": Signal("Screw.Speed", "1/min", "Screw speed"),
    "motor_current": Signal("Motor.Current", "A", "Motor current"),
    "mandrel_turns": Signal("Mandrel.Turns", "turns", "Mandrel position; more is more open"),
    "melt_temperature": Signal("Melt.Temperature", "°C", "Melt temperature"),
    "outer_diameter": Signal("Laser.Diameter", "mm", "Outer diameter at the laser"),
    "line_speed": Signal("HaulOff.Speed", "m/min", "Haul-off speed"),
    FEEDER: Signal("Feeder.Throughput", "kg/h", "Throughput of the weighing feeder"),
    WALL_GAUGE: Signal("WallGauge.Thickness", "mm", "Wall thickness at the gauge"),
    "p1": Signal("Pressure.P1", "bar", "Barrel pressure at 10.3 D"),
    "p2": Signal("Pressure.P2", "bar", "Barrel pressure at 18.3 D"),
    "p3": Signal("Pressure.P3", "bar", "Barrel pressure at 26.3 D"),
    "head": Signal("Pressure.Head", "bar", "Head pressure, before the screen"),
    "p4": Signal("Pressure.P4", "bar", "Die pressure, after the screen"),
}
PRESSURES = ("p1", "p2", "p3", "head", "p4")

HIDDEN_FLOW = {
    "mass_flow": Signal("Flow.Mass", "kg/h", "Mass flow out of the die"),
    "volumetric_flow": Signal("Flow.Volumetric", "cm³/min", "Melt flow out of the die"),
}
HIDDEN_TUBE = {
    "weight_per_metre": Signal("Tube.WeightPerMetre", "g/m", "Weight of the tube at the laser"),
    "inner_diameter": Signal("Tube.InnerDiameter", "mm", "Inner diameter at the laser"),
    "wall_thickness": Signal("Tube.WallThickness", "mm", "Wall thickness at the laser"),
}
