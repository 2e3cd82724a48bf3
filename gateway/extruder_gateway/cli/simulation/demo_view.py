"""The demo's table: what the gateway publishes, beside what the simulator knows to be true."""

from collections.abc import Mapping

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from extruder_gateway.control.board import Board
from extruder_gateway.core.result import Result
from extruder_gateway.core.values import Health, LineState, Source, Status
from extruder_sim.serving.line import LiveLine as SimulatedLine

# Where it cannot be redrawn, the table is printed again after this many cycles.
_REPRINT_CYCLES = 5


async def show(board: Board, plant: SimulatedLine, addresses: Mapping[str, str]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.print("SIMULATION of a 45 mm tube line. Ctrl-C ends it.", style="bold")
    for label, address in addresses.items():
        console.print(f"  {label:<16} {address}")
    if console.is_interactive:
        with Live(console=console, auto_refresh=False) as live:
            while True:
                await board.next_cycle()
                live.update(_view(board, plant), refresh=True)
    while True:
        for _ in range(_REPRINT_CYCLES):
            await board.next_cycle()
        console.print(_view(board, plant))


def _view(board: Board, plant: SimulatedLine) -> Group:
    [line] = board.lines.values()
    assert line.latest
    result, true = line.latest.result, plant.latest.true
    minutes, seconds = divmod(plant.latest.time_s, 60)
    status = (
        f"\n{minutes}:{seconds:02}  {result.line.state.choice(LineState).name}"
        f" at {true['screw_speed']:.0f} rpm and {true['line_speed']:.1f} m/min"
    )
    failed = [name for name, p in result.pressures.items() if p.health.value == Health.Failure]
    return Group(
        Text(status),
        Text(_story(plant, failed), style="cyan"),
        _table(result, true),
        *(Text(f"{alarm.name}  {alarm.message}", style="bold red") for alarm in result.alarms),
    )


def _story(plant: SimulatedLine, failed: list[str]) -> str:
    simulation = plant.simulation
    wrong = [f"{fault.kind} on {fault.signal}" for fault in simulation.faults]
    wrong += [event.kind for event in simulation.events]
    if wrong:
        return f"Simulating: {', '.join(wrong).replace('_', ' ')}. Compare Best with True."
    if failed:
        return f"Repaired. {', '.join(failed)} must read well for a minute to be trusted again."
    if fault := simulation.next_fault:
        return (
            f"In {fault.at_s - plant.latest.time_s:.0f} s the {fault.signal} transducer will fail."
        )
    return "Use the buttons on the operator page to break a transducer or clog the screen."


def _table(result: Result, true: Mapping[str, float | None]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column()
    for heading in ("Measured", "Estimated", "Best", "True"):
        table.add_column(heading, justify="right", min_width=7)
    table.add_column("Source", min_width=11)
    table.add_column("Health", min_width=9)
    for name, pressure in result.pressures.items():
        source, health = pressure.source.choice(Source), pressure.health.choice(Health)
        margin = _number(pressure.uncertainty.value, 1)
        table.add_row(
            f"{name}, bar",
            _number(pressure.measured.value, 1),
            f"{_number(pressure.estimated.value, 1)} ±{margin:>5}",
            Text(_number(pressure.best.value, 1), style="bold"),
            _number(true[name], 1),
            source.name,
            health.name,
            style="" if (source, health) == (Source.Measured, Health.Normal) else "yellow",
        )
    table.add_section()
    assert result.product
    flow, tube = result.product.flow, result.product.tube
    assert tube
    for label, (value, status), true_name, decimals in (
        ("Flow, kg/h", flow.mass, "mass_flow", 1),
        ("Weight, g/m", tube.weight_per_metre, "weight_per_metre", 1),
        ("Inner ⌀, mm", tube.inner_diameter, "inner_diameter", 2),
        ("Wall, mm", tube.wall_thickness, "wall_thickness", 2),
    ):
        table.add_row(
            label,
            "",
            "",
            Text(_number(value, decimals), style="bold"),
            _number(true[true_name], decimals),
            "Unavailable" if status.is_bad else "Calculated",
            "" if status is Status.Good or status.is_bad else "Uncertain",
        )
    return table


def _number(value: object, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"
