"""Commands run in the test's own process."""

import csv

from typer.testing import CliRunner

from extruder_gateway.cli.commands import app


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def export(rig, *options):
    command("export", rig.path, "--out", rig.path.with_name("out.csv"), *options)
    return rows_of(rig.path.with_name("out.csv"))
