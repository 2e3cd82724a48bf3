"""`predict` and `advise`: from settings to the tube, and back."""

from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName, OutPath
from extruder_gateway.cli.reading import reads_tables
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()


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
    weight: Annotated[float | None, typer.Option(help="g/m, or give two of the sizes.")] = None,
    outer_diameter: Annotated[float | None, typer.Option(help="mm")] = None,
    inner_diameter: Annotated[float | None, typer.Option(help="mm")] = None,
    wall: Annotated[float | None, typer.Option(help="mm")] = None,
    line_speed: Annotated[float | None, typer.Option(help="m/min, to fix the rate.")] = None,
    screw_speed: Annotated[float | None, typer.Option(help="rpm, to fix the rate.")] = None,
    mandrel_turns: Annotated[float | None, typer.Option(help="Where the runs noted it.")] = None,
    line: LineName = None,
) -> None:
    """Find the screw and line speeds for a wanted tube."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.config.product_settings import product_settings
    from extruder_gateway.core.events import RefusedError
    from extruder_gateway.core.product.advice import Wanted, advise

    loaded = load_config(config)
    name = loaded.pick_line(line)
    settings = product_settings(loaded, name)
    if settings is None:
        raise UserError(f"{config}: lines.{name} has no `flow`. Add it, and run `train flow`.")
    sizes = weight, outer_diameter, inner_diameter, wall
    wanted = Wanted(product, material, die, *sizes, line_speed, screw_speed, mandrel_turns)
    try:
        advice = advise(settings, wanted)
    except RefusedError as error:
        raise UserError(str(error)) from error

    rows = {
        "Material": advice.material + (f", die {advice.die}" if advice.die else ""),
        "Screw speed": f"{advice.screw_speed_rpm:.1f} rpm",
        "Line speed": f"{advice.line_speed_m_min:.2f} m/min",
        "Weight": f"{advice.weight_g_m:.1f} ± {advice.weight_uncertainty_g_m:.1f} g/m",
        "Throughput": f"{advice.mass_flow_kg_h:.1f} kg/h",
        f"Pressure, {settings.pressure}": f"{advice.pressure_bar:.0f} bar",
        "Melt temperature": f"{advice.melt_temperature_c:.0f} °C",
    }
    for label, text in rows.items():
        typer.echo(f"{label:<18} {text}")
    for doubt in advice.doubts:
        typer.echo(f"Uncertain: {doubt}.")
    if settings.model is not None and settings.model.provenance.simulated:
        typer.echo("The flow model was trained on simulated data.")
