"""What the manual's pages hold: commands, links and headings."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import typer
from markdown_it import MarkdownIt

from extruder_gateway.cli.commands import app
from testbed.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND_LINE = typer.main.get_command(app)
# Outside a block marked `sh`, only text that starts like this is taken for a command.
_PROGRAM = re.compile(
    r"(\S*/)?(extruder-gateway|python3?|pip|pytest|make|npm|openssl|sudo|source|kill|chown"
    r"|systemctl|journalctl|systemd-analyze) \S"
)
# In a sentence, as in `check CONFIG`, a whole command may leave out the program's name.
_OPERAND = re.compile(r" (CONFIG|LOG|\S+\.yaml|--out \S+)( |$)")
# As the heading of a table's last column, whose cells complete it.
_BENCHMARK = "python -m benchmarks."
_PLACEHOLDERS = {"CONFIG": "gateway.yaml", "LOG": "monday.csv", "N": "1"}
_SHELL_COMMAND = re.compile(r"^(?:.*<< ?'?(\w+)'?\n(?s:.*?)^\1$|[^#\s].*)", re.M)


def tokens(page: Path) -> Iterator:
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def scripts(page: Path) -> Iterator[tuple[str, ...]]:
    """The commands of each block, and each command that stands in a sentence or a table."""
    for token in tokens(page):
        text = token.content.replace("\\\n", " ")
        if token.info in ("sh", "bash", "shell"):
            commands = [match[0] for match in _SHELL_COMMAND.finditer(text)]
        elif token.info == "console":
            commands = re.findall(r"^\$ (.*)", text, re.M)
        elif token.type == "code_inline" and text == _BENCHMARK:
            names = re.findall(r"\| `(\w+)` \|$", page.read_text(encoding="utf-8"), re.M)
            commands = [_BENCHMARK + name for name in names]
        elif token.info == "python":
            commands = [f"python - <<'END'\n{text}END"]
        elif token.type in ("fence", "code_block", "code_inline") and token.info in ("", "text"):
            if token.type == "code_inline" and _is_ours(text) and _OPERAND.search(text):
                text = f"extruder-gateway {text}"
            commands = [line for line in text.splitlines() if _PROGRAM.match(line)]
        else:
            continue
        if commands:
            yield tuple(map(_made_concrete, commands))


def mentions(page: Path) -> list[str]:
    """Parts of our commands, such as `export --every`."""
    return [t.content for t in tokens(page) if t.type == "code_inline" and _is_ours(t.content)]


def links(page: Path) -> list[str]:
    found = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    return [link for link in found if link and "://" not in link]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them, which numbers a heading that repeats."""
    found = set()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            slug = re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-")
            numbered = (f"{slug}-{n}" if n else slug for n in range(len(found) + 1))
            found.add(next(anchor for anchor in numbered if anchor not in found))
    return found


def _made_concrete(command: str) -> str:
    if "\n" in command:
        return command
    words = re.sub(r"\s+(#\s.*|&)$", "", command).split(" ")
    return " ".join(_PLACEHOLDERS.get(word, word) for word in words)


def _is_ours(text: str) -> bool:
    return text.partition(" ")[0] in COMMAND_LINE.commands
