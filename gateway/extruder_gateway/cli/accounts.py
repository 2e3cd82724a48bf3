"""`accounts`: who may change things."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath

if TYPE_CHECKING:
    from extruder_gateway.control.accounts import Accounts

group = typer.Typer(
    help="Manage who may change things. A running gateway sees a change at once.",
    no_args_is_help=True,
)
commands = typer.Typer()
commands.add_typer(group, name="accounts")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account.")]


@group.command()
def add(config: ConfigPath, name: Name) -> None:
    """Add an account. The password is asked for, or read from a pipe."""
    _accounts(config).add(name, _ask_password())
    print(f"Added {name}.")


@group.command("list")
def list_accounts(config: ConfigPath) -> None:
    """List the accounts."""
    names = _accounts(config).names()
    if names:
        print(*names, sep="\n")
    else:
        print("There are no accounts, so nobody can change anything.", file=sys.stderr)


@group.command()
def password(config: ConfigPath, name: Name) -> None:
    """Change an account's password, which ends its logins."""
    _accounts(config).set_password(name, _ask_password())
    print(f"Changed the password of {name}.")


@group.command()
def remove(config: ConfigPath, name: Name) -> None:
    """Remove an account, which ends its logins."""
    _accounts(config).remove(name)
    print(f"Removed {name}.")


def _accounts(config: Path) -> "Accounts":
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.control.accounts import Accounts

    return Accounts(load_config(config).state_dir)


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
