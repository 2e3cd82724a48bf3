"""The command line: its commands, and how it ends on bad input."""

import importlib
import pkgutil
import sys

import typer

from extruder_gateway import cli
from extruder_gateway.errors import UserError

app = typer.Typer(
    help="Virtual sensors for single-screw extrusion lines, over OPC UA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for found in pkgutil.iter_modules(cli.__path__):
    if found.name != "app":
        module = importlib.import_module(f"{cli.__name__}.{found.name}")
        if hasattr(module, "commands"):
            app.add_typer(module.commands)


@app.callback()
def options() -> None:
    pass


def main() -> None:
    try:
        app(prog_name="extruder-gateway")
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
