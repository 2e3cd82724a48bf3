"""The command line: its commands, and how it ends on bad input."""

import io
import sys

import typer

from extruder_gateway.cli import (
    accounts,
    activate,
    certificates,
    check,
    demo,
    discover,
    export,
    fit_material,
    inspect,
    predict,
    replay,
    run,
    schema,
    simulate,
    train,
)
from extruder_gateway.errors import UserError

app = typer.Typer(
    help="Virtual sensors for single-screw extrusion lines, over OPC UA. Start with `demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

# In the order that a new user needs them.
for module in (
    *(demo, simulate, discover, check, run),
    *(inspect, train, activate, fit_material, replay, predict),
    *(export, accounts, certificates, schema),
):
    app.add_typer(module.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show "°C" is no reason to fail.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="extruder-gateway")
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
