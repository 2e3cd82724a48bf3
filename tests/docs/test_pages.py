"""The manual's reference is the code's, and its links lead somewhere."""

import re
from urllib.parse import unquote

import pytest

from docs.generate import pages
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.values import Status
from testbed.programs import ROOT
from tests.docs.pages import PAGES, anchors, links


def broken_links(page):
    for link in links(page):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_generated_sections_are_current():
    for path, text in pages():
        assert path.read_text(encoding="utf-8") == text, "Run: python -m docs.generate"


def test_every_status_and_alarm_is_explained():
    text = (ROOT / "docs/tags-and-alarms.md").read_text(encoding="utf-8")
    assert [
        x.name for x in (*Status, *AlarmKind) if not re.search(rf"\| `{x.name}[`:]", text)
    ] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    assert list(broken_links(page)) == []


def test_a_link_to_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `PLC`, 1\n\n[a](#the-plc-1) [b](#the-plc) ![c](gone.png)\n")
    assert list(broken_links(page)) == ["#the-plc", "gone.png"]
