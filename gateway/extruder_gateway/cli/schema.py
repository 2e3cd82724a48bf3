"""The `schema` command."""

import json
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def schema(
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the manual's tables of keys instead.")
    ] = False,
) -> None:
    """Print the config's JSON Schema, for editors."""
    from extruder_gateway.config.reference import json_schema, key_tables

    print(key_tables() if markdown else json.dumps(json_schema(), indent=2))
