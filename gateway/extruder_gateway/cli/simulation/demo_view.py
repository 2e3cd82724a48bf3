"""The demo's table: what the gateway publishes, beside what the simulator knows to be true."""

from collections.abc import Mapping

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from extruder_gateway.cli.simulation.head_start import HEAD_START_S
from extruder_gateway.config.plant_units import PlantUnit, Units
from extruder_gateway.control.cover import Cover, cover_of
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.core.result import CycleResult
from extruder_gateway.core.values import Health, LineState, Source, Status
from extruder_sim.serving.line import LiveLine as SimulatedLine

# Where it cannot be redrawn, the table is printed again after this many cycles.
_REPRINT_CYCLES = 5
_TRAINED = (
    "A pressure model trained on the simulator is in use. It gives Network, and a\n"
    "better start. `demo --untrained` shows the same cover without it."
)
_UNTRAINED = "No pressure model is in use, so there is no Network. The flow model is trained."


async def show(live_lines: LiveLines, plant: SimulatedLine, addresses: Mapping[str, str]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    [line] = live_lines.lines.values()
    screw = live_lines.config.plant_units.text("45 mm")
    console.print("Connect, wait a few minutes, be covered.", style="bold")
    console.print(
        f"SIMULATION of a {screw} tube line. "
        f"Its first {HEAD_START_S} s were played at high speed.\n"
        f"{_TRAINED if line.settings.pressure_model else _UNTRAINED}\nCtrl-C ends the demo."
    )
    for label, address in addresses.items():
        console.print(f"  {label:<16} {address}")
    if console.is_interactive:
        with Live(console=console, auto_refresh=False) as live:
            while True:
                await live_lines.next_cycle()
                live.update(_view(live_lines, plant), refresh=True)
    while True:
        for _ in range(_REPRINT_CYCLES):
            await live_lines.next_cycle()
        console.print(_view(live_lines, plant))


def _view(live_lines: LiveLines, plant: SimulatedLine) -> Group:
    [line] = live_lines.lines.values()
    assert line.latest
    result, true = line.latest.result, plant.latest.true
    units = live_lines.config.plant_units
    speed = units.of("m/min")
    minutes, seconds = divmod(plant.latest.time_s, 60)
    status = (
        f"\n{minutes}:{seconds:02}  {result.line.state.choice(LineState).name}"
        f" at {true['screw_speed']:.0f} rpm"
        f" and {_number(true['line_speed'], 1, speed)} {speed.unit}"
    )
    return Group(
        Text(status),
        Text(_story(plant, result), style="cyan"),
        _table(result, true, units),
        *(
            Text(f"{alarm.name}  {units.text(alarm.message)}", style="bold red")
            for alarm in result.alarms
        ),
    )


def _story(plant: SimulatedLine, result: CycleResult) -> str:
    failed = [name for name, p in result.pressures.items() if p.health.value == Health.Failure]
    simulation = plant.simulation
    wrong = [f"{fault.kind} on {fault.signal}" for fault in simulation.faults]
    wrong += [event.kind for event in simulation.events]
    if wrong:
        return f"Simulating: {', '.join(wrong).replace('_', ' ')}. Compare Best with True."
    if failed:
        return f"Repaired. {', '.join(failed)} must read well for a minute to be trusted again."
    if any(cover_of(result, name) is Cover.LEARNING for name in result.pressures):
        return "Learning the line, and rehearsing the loss of each transducer."
    if fault := simulation.next_fault:
        left_s = fault.at_s - plant.latest.time_s
        return (
            f"The ± under Cover is the rehearsed error. In {left_s:.0f} s {fault.signal} will fail."
        )
    return "Use the buttons on the operator page to break a transducer or clog the screen."


def _table(result: CycleResult, true: Mapping[str, float | None], units: Units) -> Table:
    to = units.of("bar")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column()
    for heading in ("Measured", "Network", "Estimated", "Best", "True"):
        table.add_column(heading, justify="right", min_width=13 if heading == "Estimated" else 5)
    table.add_column("Cover", min_width=18)
    for name, pressure in result.pressures.items():
        source, health = pressure.source.choice(Source), pressure.health.choice(Health)
        margin = _number(pressure.uncertainty.value, 1, to)
        table.add_row(
            f"{name}, {to.unit}",
            _number(pressure.measured.value, 1, to),
            _number(pressure.network.value, 1, to),
            f"{_number(pressure.estimated.value, 1, to)} ±{margin:>5}",
            Text(_number(pressure.best.value, 1, to), style="bold"),
            _number(true[name], 1, to),
            _cover(result, name, to),
            style="" if (source, health) == (Source.Measured, Health.Normal) else "yellow",
        )
    if not result.product or not result.product.tube:
        return table
    table.add_section()
    flow, tube = result.product.flow, result.product.tube
    for label, unit, (value, status), true_name, decimals in (
        ("Flow", "kg/h", flow.mass, "mass_flow", 1),
        ("Weight", "g/m", tube.weight_per_metre, "weight_per_metre", 1),
        ("Inner ⌀", "mm", tube.inner_diameter, "inner_diameter", 2),
        ("Wall", "mm", tube.wall_thickness, "wall_thickness", 2),
    ):
        to = units.of(unit)
        table.add_row(
            # The table must fit 80 columns, and "lb/100 ft" speaks for itself.
            to.unit if " " in to.unit else f"{label}, {to.unit}",
            "",
            "",
            "",
            Text(_number(value, decimals, to), style="bold"),
            _number(true[true_name], decimals, to),
            "Unavailable"
            if status.is_bad
            else "Calculated"
            if status is Status.Good
            else "Uncertain",
        )
    return table


def _cover(result: CycleResult, name: str, to: PlantUnit) -> str:
    pressure = result.pressures[name]
    cover, health = cover_of(result, name), pressure.health.choice(Health)
    if health is not Health.Normal and cover is not Cover.STANDING_IN:
        return health.name
    return {
        Cover.NOT_RUNNING: "Not running",
        Cover.LEARNING: "Learning the line",
        Cover.COVERED: f"Covered, ±{_number(pressure.rehearsed_error.value, 1, to)}",
        Cover.ROUGH: "Roughly covered",
        Cover.STANDING_IN: "Estimate stands in",
        Cover.NO_ESTIMATE: "Not covered",
    }[cover]


def _number(value: object, decimals: int, to: PlantUnit) -> str:
    return to.number(value, decimals) if isinstance(value, int | float) else "-"
