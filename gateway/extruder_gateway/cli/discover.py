"""The `discover` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from extruder_gateway.errors import UserError

commands = typer.Typer()


class Security(StrEnum):
    AUTO = "auto"
    ENCRYPT = "encrypt"
    NONE = "none"


@commands.command()
def discover(
    endpoint: Annotated[str, typer.Argument(help="Such as opc.tcp://192.168.0.10:4840.")],
    out: Annotated[Path | None, Option(help="A new file, in place of standard output.")] = None,
    root: Annotated[str | None, Option(help="Browse only below this node.")] = None,
    list_tags: Annotated[bool, Option("--list", help="List every tag; draft nothing.")] = False,
    security: Annotated[Security, Option(help="As in the config.")] = Security.AUTO,
    trust: Annotated[
        str | None, Option(help="The PLC's fingerprint or certificate file, to trust it.")
    ] = None,
    state_dir: Annotated[
        Path | None, Option(help="For certificates. By default `state`, beside the draft.")
    ] = None,
    username: Annotated[str | None, Option(help="The user to log in as.")] = None,
    password_file: Annotated[Path | None, Option(help="A file with the password.")] = None,
    password_env: Annotated[str | None, Option(help="A variable with the password.")] = None,
    user_certificate: Annotated[Path | None, Option(help="A certificate to log in with.")] = None,
    user_key: Annotated[Path | None, Option(help="Its private key.")] = None,
) -> None:
    """Browse a PLC and draft a config for it."""
    import asyncio

    from pydantic import ValidationError
    from rich.console import Console

    from extruder_gateway.config.files import replacing
    from extruder_gateway.config.source import SourceConfig
    from extruder_gateway.opcua.plc.discovery.draft import UNSURE
    from extruder_gateway.opcua.plc.discovery.survey import Survey
    from extruder_gateway.opcua.plc.failures import silence_logs

    if Path(endpoint).is_file():
        raise UserError(
            f"{endpoint}: this is a file. Give the PLC's address, as opc.tcp://HOST:PORT."
        )
    try:
        source = SourceConfig(
            endpoint=endpoint if "://" in endpoint else f"opc.tcp://{endpoint}",
            security=security.value,
            username=username,
            password_file=password_file,
            password_env=password_env,
            user_certificate=user_certificate,
            user_key=user_key,
        )
    except ValidationError as error:
        raise UserError(str(error.errors()[0]["ctx"]["error"])) from None
    if out and out.is_file() and out.stat().st_size:
        raise UserError(f"{out}: this file exists. Remove it, or give --out another name.")
    in_draft = state_dir.resolve() if state_dir else Path("state")
    silence_logs()
    with Console(stderr=True).status("Connecting") as status:
        survey = Survey(
            source,
            (out.parent if out else Path()) / in_draft,
            trust,
            root,
            progress=lambda found, opened: status.update(f"Browsed {opened:,} of {found:,} nodes"),
        )
        text = asyncio.run(survey.listing() if list_tags else survey.draft(in_draft))
    if out is None:
        typer.echo(text.encode(), nl=False)
        return
    with replacing(out) as file:
        file.write(text)
    typer.echo(f"Wrote {out}.", err=True)
    if not list_tags:
        doubts = f"Settle what is marked UNSURE ({text.count(UNSURE)}) and set alarm_high"
        typer.echo(f"{doubts}, then run: extruder-gateway check {out}", err=True)
