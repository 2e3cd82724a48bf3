"""Where the command line starts, and how it ends on bad input."""

import io
import signal
import sys
from pathlib import Path

from extruder_gateway.errors import UserError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show "°C" is no reason to fail.
        sys.stdout.reconfigure(errors="replace")
    try:
        _run_command()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except UserError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            # The reader, such as `head`, has had enough. Typer ends the same way.
            sys.exit(1)
        print(error, file=sys.stderr)
        sys.exit(2)


def _run_command() -> None:
    match sys.argv[1:]:
        # The service would carry Typer and every other command for good, which is 2 MB.
        case ["run", config] if config.endswith((".yaml", ".yml")) and not config.startswith("-"):
            from extruder_gateway.service.start import start_service

            start_service(Path(config))
        case _:
            from extruder_gateway.cli.commands import app

            app(prog_name="extruder-gateway")
