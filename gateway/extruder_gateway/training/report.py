"""The frame of a report: one HTML file that needs no network, and its gist in the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TypeAlias

import rich.box
import rich.table
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs
from rich.console import Console
from rich.text import Text

from extruder_gateway.config.files import replacing

SIMULATED = "Simulated data. These figures say nothing certain about a real line."
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MEASURED_COLOUR = "#8a939e"

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 66rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1 }
p, li { max-width: 50rem }
nav a { margin-right: 1rem; color: #0072b2; display: inline-block }
.simulated { background: #fff3cd; padding: .5rem 1rem; max-width: none; font-weight: 600 }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #e6e9ed; text-align: right }
th { vertical-align: bottom; border-color: #8a939e }
.words { text-align: left }
.warning { border-left: 4px solid #b3261e; padding: .3rem 1rem; font-weight: 600 }
@page { margin: 15mm }
@media print {
  body { font-size: 10pt; margin: 0; padding: 0; max-width: none }
  nav, .modebar { display: none !important }
  h2 { margin-top: 1.5rem; break-after: avoid }
  .table { overflow: visible; font-size: 8.5pt }
  th, td { padding: .2rem .35rem }
  tr, .plotly-graph-div { break-inside: avoid }
  .simulated { border: 1px solid }
}
"""
# A plot keeps the screen's width on paper, unless it is drawn again. 680 px fit on A4 and Letter.
PRINTING = """<script>
for (const [event, width] of [["beforeprint", 680], ["afterprint", null]])
  addEventListener(event, () => document.querySelectorAll(".plotly-graph-div").forEach(
    (plot) => Plotly.relayout(plot, { width, autosize: !width })));
</script>"""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Alert:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    word_columns: int = 1
    """So many columns are aligned left. The rest hold numbers."""


Block: TypeAlias = str | Alert | Bullets | Table | Figure
"""A string is a paragraph. All text is plain, except in a figure: see `plot_text`."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def plot_text(text: str) -> str:
    """A user's text as a label in a figure, where plotly would read tags in it."""
    return escape(text, quote=False)


def write_report(path: Path, title: str, sections: Sequence[Section], *, simulated: bool) -> None:
    with replacing(path) as file:
        file.write(report_html(title, sections, simulated=simulated))


def report_html(
    title: str, sections: Sequence[Section], *, simulated: bool, subtitle: str = ""
) -> str:
    links = (f'<a href="#s{n}">{escape(part.title)}</a>' for n, part in enumerate(sections))
    page = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{escape(title)}</title><link rel="icon" href="data:,"><style>{STYLE}</style>',
        f"<script>{get_plotlyjs()}</script></head><body><h1>{escape(title)}</h1>",
        subtitle and _html(subtitle),
        f'<p class="simulated">{SIMULATED}</p>' if simulated else "",
        f"<nav>{''.join(links)}</nav>",
    ]
    for number, section in enumerate(sections):
        page.append(f'<h2 id="s{number}">{escape(section.title)}</h2>')
        page.extend(_html(block) for block in section.blocks)
    return "\n".join([*page, PRINTING, "</body></html>\n"])


def show(console: Console, blocks: Iterable[str | Bullets | Table]) -> None:
    for block in blocks:
        if isinstance(block, Table):
            table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for index, name in enumerate(block.header):
                words = index < block.word_columns
                table.add_column(Text(name), justify="left" if words else "right", overflow="fold")
            for row in block.rows:
                table.add_row(*map(Text, row))
            console.print(table)
        else:
            lines = [f"- {item}" for item in block.items] if isinstance(block, Bullets) else [block]
            # Left to the terminal to wrap, so that a path stays whole.
            console.print(Text("\n".join(lines)), soft_wrap=True)
        console.print()


def _html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Alert):
        return f'<p class="warning">{escape(block.text)}</p>'
    if isinstance(block, Bullets):
        return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in block.items)}</ul>"
    if isinstance(block, Table):
        header = _row("th", block.header, block.word_columns)
        rows = "".join(_row("td", row, block.word_columns) for row in block.rows)
        return f'<div class="table"><table><thead>{header}</thead>{rows}</table></div>'
    block.update_layout(
        template="plotly_white",
        colorway=COLOURS,
        font={"family": "system-ui, sans-serif", "size": 13},
        margin={"l": 60, "r": 20, "t": 50, "b": 50},
    )
    options = {"displaylogo": False, "showSendToCloud": False}
    height = block.layout.height or 420
    return str(
        block.to_html(
            full_html=False, include_plotlyjs=False, config=options, default_height=height
        )
    )


def _row(tag: str, cells: Sequence[str], word_columns: int) -> str:
    openings = [f'<{tag} class="words">'] * word_columns + [f"<{tag}>"] * len(cells)
    parts = (f"{start}{escape(cell)}</{tag}>" for start, cell in zip(openings, cells, strict=False))
    return f"<tr>{''.join(parts)}</tr>"
