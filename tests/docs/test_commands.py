"""Every command in the manual is run, or has a reason here why it is not."""

import argparse
import asyncio
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from testbed.ports import reserved_port
from testbed.programs import GATEWAY, require
from tests.docs.pages import COMMAND_LINE, PAGES, mentions, scripts
from tests.docs.plant import furnish
from tests.docs.shell import Shell

LONG_BENCHMARK = "measures for minutes, or reads other people's data"
EXCUSES = {
    "needs root or a running systemd": r"(systemctl|journalctl|useradd|install|chown|kill) "
    r"|.*(/opt/|/var/lib/|/etc/systemd/)",
    "installs from a package index": r"(python3? -m )?pip |make demo$|npm ci|source \.venv/",
    "is this test suite, or rewrites the checkout": r"make test$|pytest |python -m docs\.\w+$",
    LONG_BENCHMARK: r"python -m benchmarks\.(?!campaign --(show \d+ >|trace))",
}
SCRIPTS = {script: page for page in reversed(PAGES) for script in scripts(page)}


def excuse(command):
    return next((why for why, pattern in EXCUSES.items() if re.match(pattern, command)), None)


def is_part_of_another(script):
    joined = ["\0".join(("", *other, "")) for other in (script, *SCRIPTS)]
    return any(joined[0] in other and joined[0] != other for other in joined)


EXCUSED = sorted({command for script in SCRIPTS for command in script if excuse(command)})
TO_RUN = [
    pytest.param(commands, id=f"{page.stem}: {commands[-1].partition(chr(10))[0]}")
    for script, page in SCRIPTS.items()
    if (commands := [command for command in script if not excuse(command)])
    and not is_part_of_another(script)
]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()


@pytest.fixture(scope="module")
def plc():
    with reserved_port() as port:
        command = [*GATEWAY, "simulate", "--port", str(port)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as simulator:
            try:
                assert b"Simulating" in simulator.stdout.readline()
                yield f"opc.tcp://127.0.0.1:{port}"
            finally:
                simulator.kill()


@pytest.fixture(scope="module")
def webhook():
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"json://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def plant(tmp_path_factory, plc, webhook):
    folder = tmp_path_factory.mktemp("plant")
    return folder, asyncio.run(furnish(folder, plc, webhook))


@pytest.fixture
def shell(tmp_path, plant, plc, free_port):
    furnished, fingerprint = plant
    return Shell(shutil.copytree(furnished, tmp_path / "plant"), plc, fingerprint, free_port)


@pytest.mark.parametrize("commands", TO_RUN)
def test_commands_run_as_printed(commands, shell):
    if re.match(r"cat > \S+\.yaml", commands[0]):
        # A walk-through that brings its own config needs nothing else.
        shutil.rmtree(shell.folder)
        shell.folder.mkdir()
    for command in commands:
        if command.startswith(("openssl", "systemd-analyze")):
            require(command.split()[0])
        shell.run(command)
    if any("transducer-faults" in command for command in commands) and "replay" in commands[-1]:
        outputs = pd.read_csv(shell.folder / commands[-1].split()[-1])
        assert "Estimated" in set(outputs["p3.Source"])


class ArgumentsTakenError(Exception):
    pass


@pytest.mark.parametrize("command", EXCUSED)
def test_commands_that_are_not_run_still_parse(command, monkeypatch):
    subprocess.run(["bash", "-nc", command], check=True)
    if excuse(command) != LONG_BENCHMARK:
        return
    module, *arguments = shlex.split(re.split(" [>|] ", command)[0])[2:]
    if find_spec(module).submodule_search_locations:
        module += ".__main__"
    if "parse_args(" not in Path(find_spec(module).origin).read_text(encoding="utf-8"):
        assert import_module(module)
        assert not [word for word in arguments if word.startswith("--")]
        return

    def parse_and_stop(parser, *_):
        assert parser.parse_known_args(arguments)[1] == []
        raise ArgumentsTakenError

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(ArgumentsTakenError):
        runpy.run_module(module, run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_options_named_in_sentences_exist(page):
    for mention in mentions(page):
        command, words = COMMAND_LINE, mention.split()
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= {*known, "--help"}, mention


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("extruder-gateway export gateway.yaml --out may.csv --evry 60", "--evry"),
        ("frobnicate gateway.yaml", "neither known here nor excused"),
        ("echo http://plc.example", "names a host"),
        ("extruder-gateway discover --help", "names a host"),
        ("echo /srv/monday.csv", "a path outside"),
    ],
)
def test_a_wrong_command_fails(command, complaint, shell):
    assert excuse(command) is None
    with pytest.raises(AssertionError, match=complaint):
        shell.run(command)


def test_commands_are_found_in_blocks_and_sentences(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "Run `check CONFIG`, not `check`.\n\n    python -m benchmarks.logs  # a minute\n\n"
        "```sh\n# A note\ncat > a <<'END'\nb\nEND\nanything \\\n--at all\n```\n\n"
        "```console\n$ make test\nits output\n```\n"
    )
    assert list(scripts(page)) == [
        ("extruder-gateway check gateway.yaml",),
        ("python -m benchmarks.logs",),
        ("cat > a <<'END'\nb\nEND", "anything  --at all"),
        ("make test",),
    ]
