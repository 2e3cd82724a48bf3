"""Every command of the command line."""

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
