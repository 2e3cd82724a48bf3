"""`predict` and `advise`: from settings to the tube, and back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName, OutPath
from extruder_gateway.cli.reading import reads_tables
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions

if TYPE_CHECKING:
    from extruder_gateway.config.gateway import GatewayConfig

commands = typer.Typer()

SIZE_UNIT = "mm, or as the config's `units` says."
# The history is written within seconds. Anything older is not the present.
PRESENT_S = 60


@commands.command()
@reads_tables
def predict(
    config: ConfigPath,
    points: Annotated[
        Path, typer.Argument(metavar="POINTS", help="Rows of settings, named as in the runs.")
    ],
    out: OutPath,
    line: LineName = None,
    *,
    reading: ReadOptions,
) -> None:
    """Work out the steady state for each row of settings."""
    from rich.console import Console

    from extruder_gateway.training.flow.points import predict_to_file

    with Console(stderr=True).status("Predicting"):
        summary = predict_to_file(config, line, points, out, reading)
    typer.echo(summary, err=True)


@commands.command()
def advise(
    config: ConfigPath,
    product: Annotated[str | None, typer.Option(help="Gives material, die and sizes.")] = None,
    material: Annotated[str | None, typer.Option(help="By default the line's.")] = None,
    die: Annotated[str | None, typer.Option(help="As named in the runs.")] = None,
    weight: Annotated[
        float | None, typer.Option(help="g/m, or as `units` says. Or give two of the sizes.")
    ] = None,
    outer_diameter: Annotated[float | None, typer.Option(help=SIZE_UNIT)] = None,
    inner_diameter: Annotated[float | None, typer.Option(help=SIZE_UNIT)] = None,
    wall: Annotated[float | None, typer.Option(help=SIZE_UNIT)] = None,
    line_speed: Annotated[
        float | None, typer.Option(help="m/min, or as `units` says, to fix the rate.")
    ] = None,
    screw_speed: Annotated[float | None, typer.Option(help="rpm, to fix the rate.")] = None,
    mandrel_turns: Annotated[
        float | None, typer.Option(help="By default, where the running gateway sees it.")
    ] = None,
    line: LineName = None,
) -> None:
    """Find the screw and line speeds for a wanted tube."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.config.product_settings import product_settings
    from extruder_gateway.core.actions import RefusedError
    from extruder_gateway.core.product.advice import Present, Wanted, advise

    loaded = load_config(config)
    name = loaded.pick_line(line)
    settings = product_settings(loaded, name)
    if settings is None:
        raise UserError(f"{config}: lines.{name} has no `flow`. Add it, and run `train flow`.")
    units = loaded.plant_units

    def typed(number: float | None, unit: str) -> float | None:
        return None if number is None else units.of(unit).typed(number)

    wanted = Wanted(
        product,
        material,
        die,
        typed(weight, "g/m"),
        typed(outer_diameter, "mm"),
        typed(inner_diameter, "mm"),
        typed(wall, "mm"),
        typed(line_speed, "m/min"),
        screw_speed,
        mandrel_turns,
    )
    try:
        advice = advise(settings, wanted, present=Present(_mandrel_now(loaded, name)))
    except RefusedError as error:
        raise UserError(units.text(str(error))) from error

    rows = {
        "Material": advice.material + (f", die {advice.die}" if advice.die else ""),
        "Screw speed": f"{advice.screw_speed_rpm:.1f} rpm",
        "Line speed": units.of("m/min").amount(advice.line_speed_m_min, 2),
        "Weight": units.of("g/m").amount(advice.weight_g_m, 1, advice.weight_uncertainty_g_m),
        "Throughput": units.of("kg/h").amount(advice.mass_flow_kg_h, 1),
        f"Pressure, {settings.pressure}": units.of("bar").amount(advice.pressure_bar, 0),
        "Melt temperature": units.of("°C").amount(advice.melt_temperature_c, 0),
    }
    for label, text in rows.items():
        typer.echo(f"{label:<18} {text}")
    for assumption in advice.assumptions:
        typer.echo(f"Assumed: {units.text(assumption)}.")
    for doubt in advice.doubts:
        typer.echo(f"Uncertain: {units.text(doubt)}.")
    if settings.model is not None and settings.model.provenance.simulated:
        typer.echo("The flow model was trained on simulated data.")


def _mandrel_now(config: "GatewayConfig", line: str) -> float | None:
    """From the history, if the gateway is running and this user may read it."""
    from contextlib import suppress
    from datetime import UTC, datetime, timedelta

    from extruder_gateway.core.signals import MANDREL_TURNS
    from extruder_gateway.store.entries import StorageError
    from extruder_gateway.store.history_reader import read_series
    from extruder_gateway.store.history_schema import HISTORY
    from extruder_gateway.store.stored_line import StoredLine
    from extruder_gateway.store.wiring import wiring_of

    mandrel, now = config.lines[line].inputs.get(MANDREL_TURNS), datetime.now(UTC)
    with suppress(StorageError, OSError):
        if mandrel is None or not (config.state_dir / HISTORY.file_name).exists():
            return None
        with HISTORY.reading(config.state_dir) as connection:
            stored = StoredLine(connection, line, wiring_of(config.lines))
            since = now - timedelta(seconds=PRESENT_S)
            for _, (turns, _) in read_series(
                connection, stored, MANDREL_TURNS, since, now, 1, True
            ):
                if isinstance(turns, float) and mandrel.range[0] <= turns <= mandrel.range[1]:
                    return turns
    return None
