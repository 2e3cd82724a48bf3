"""The command line: its commands, and how it ends on bad input."""

import io
import sys
from typing import Annotated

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
    report,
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
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("extruder-gateway", version("extruder-gateway"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


# In the order that a new user needs them.
for module in (
    *(demo, simulate, discover, check, run),
    *(inspect, train, activate, fit_material, replay, predict),
    *(report, export, accounts, certificates, schema),
):
    app.add_typer(module.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show "°C" is no reason to fail.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="extruder-gateway")
    except UserError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            # The reader, such as `head`, has had enough. Typer ends the same way.
            sys.exit(1)
        print(error, file=sys.stderr)
        sys.exit(2)
