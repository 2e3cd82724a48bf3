"""The `schema` command."""

import json

import typer

commands = typer.Typer()


@commands.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from extruder_gateway.config.gateway import json_schema

    print(json.dumps(json_schema(), indent=2))
