"""The `activate` command."""

import os
import pwd
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName
from extruder_gateway.errors import UserError

commands = typer.Typer()


class ModelKind(StrEnum):
    PRESSURE = "pressure"
    FLOW = "flow"


@commands.command()
def activate(
    config: ConfigPath,
    line: LineName = None,
    model: Annotated[
        ModelKind | None, typer.Option(help="Only this one. By default every candidate.")
    ] = None,
    back: Annotated[bool, typer.Option("--back", help="Return to the previous model.")] = False,
) -> None:
    """Swap in the candidate model that `train` wrote, and keep the old one."""
    from extruder_gateway.config import activation
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.config.model_files import previous_of

    loaded = load_config(config)
    name = loaded.pick_line(line)
    before = activation.model_labels(loaded.lines[name])
    for path in activation.activate(loaded, name, model, back):
        print(f"{path} is now the {'previous' if back else 'new'} model.")
        if previous_of(path).exists():
            print(f"The one it replaced is in {previous_of(path)}; `activate --back` restores it.")
    _audit(loaded.state_dir, name, before, activation.model_labels(loaded.lines[name]), back)
    print("A running gateway takes it up at `systemctl reload extruder-gateway`, or SIGHUP.")


def _audit(
    folder: Path, line: str, before: dict[str, str], after: dict[str, str], back: bool
) -> None:
    from extruder_gateway.store.entries import AuditEntry, StorageError
    from extruder_gateway.store.folder import create_state_dir
    from extruder_gateway.store.records import append_audit

    now, user, note = datetime.now(UTC), f"(shell) {_shell_user()}", "--back" if back else ""
    entries = [
        AuditEntry(now, line, user, "ActivateModel", before[kind], label, note, f"model={kind}")
        for kind, label in after.items()
        if label != before[kind]
    ]
    try:
        create_state_dir(folder)
        append_audit(folder, entries)
    except (StorageError, UserError) as error:
        typer.echo(f"This is not in the audit record. {error}", err=True)


def _shell_user() -> str:
    try:
        return os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
