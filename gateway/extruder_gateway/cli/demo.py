"""`demo`: simulator, gateway and operator page together."""

from typing import Annotated, Literal

import typer

commands = typer.Typer()


@commands.command()
def demo(
    simulator_port: Annotated[
        int, typer.Option(min=1, max=65535, help="The simulated PLC.")
    ] = 4840,
    hmi_port: Annotated[int, typer.Option(min=1, max=65535, help="The gateway's OPC UA.")] = 4841,
    web_port: Annotated[int, typer.Option(min=1, max=65535, help="The operator page.")] = 8080,
    untrained: Annotated[
        bool, typer.Option("--untrained", help="Leave out the trained pressure model.")
    ] = False,
    units: Annotated[
        Literal["metric", "us"], typer.Option(help="What the page, the HMI and this table show.")
    ] = "metric",
) -> None:
    """Watch the gateway learn a simulated tube line, and cover a transducer that fails."""
    from rich.console import Console

    with Console(stderr=True).status("Starting"):
        from extruder_gateway.cli.simulation.demo import Ports, run_demo

    run_demo(Ports(simulator_port, hmi_port, web_port), untrained=untrained, us_units=units == "us")
