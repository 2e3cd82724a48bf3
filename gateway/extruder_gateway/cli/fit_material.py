"""`fit-material`: a material's laws, from laboratory tables."""

from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.reading import reads_tables
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()


@commands.command()
@reads_tables
def fit_material(
    name: Annotated[str, typer.Argument(help="The material's name in the config.")],
    rheometer: Annotated[
        Path | None,
        typer.Option(help="Columns temperature (°C), shear_rate (1/s) and viscosity (Pa·s)."),
    ] = None,
    pvt: Annotated[
        Path | None,
        typer.Option(help="Columns temperature (°C), pressure (bar) and specific_volume (cm³/g)."),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Fit viscosity and density to laboratory tables, and print them for the config."""
    from extruder_gateway.training.flow.material import material_entry

    typer.echo(material_entry(name, rheometer, pvt, reading), nl=False)
