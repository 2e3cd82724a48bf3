"""The options of every command that reads a log or a table."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import DateOrder, DecimalMark, ReadOptions

Command = Callable[..., None]


def _option(kind: Any, name: str, description: str) -> Any:
    return Annotated[kind, typer.Option(name, help=description, rich_help_panel="Reading files")]


TABLE_OPTIONS = {
    "encoding": _option(str | None, "--encoding", "If not UTF-8, UTF-16 or Windows-1252."),
    "sheet": _option(str | None, "--sheet", "The sheet of a workbook that has several."),
    "decimal": _option(DecimalMark | None, "--decimal", "Settles what 1,234 and 1.234 mean."),
}
LOG_OPTIONS = TABLE_OPTIONS | {
    "date_order": _option(DateOrder | None, "--date-order", "Settles what 04/03/26 means."),
    "timezone": _option(str | None, "--timezone", "The log's clock, such as Europe/Berlin."),
    "hold": _option(bool, "--hold", "Logged on change: a value holds until the next one."),
}


def _taking(options: dict[str, Any]) -> Callable[[Command], Command]:
    """Shows typer these options in place of the command's parameter `reading`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            reading = ReadOptions(**{name: arguments.pop(name) for name in options})
            try:
                command(**arguments, reading=reading)
            except MemoryError:
                raise UserError(
                    "This computer ran out of memory for the file. Export fewer tags or a shorter "
                    "time, or use a computer with more memory."
                ) from None

        parameters = dict(inspect.signature(command, eval_str=True).parameters)
        del parameters["reading"]
        for name, annotation in options.items():
            parameters[name] = inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=getattr(ReadOptions(), name),
                annotation=annotation,
            )
        vars(with_options)["__signature__"] = inspect.Signature(list(parameters.values()))
        with_options.__annotations__ = {name: p.annotation for name, p in parameters.items()}
        return with_options

    return decorate


reads_tables = _taking(TABLE_OPTIONS)
reads_logs = _taking(LOG_OPTIONS)
