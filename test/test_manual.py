"""The manual against the product."""

import re
import shlex
from pathlib import Path

import pytest

from setdown.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_commands_are_accepted_and_its_links_lead_somewhere(page, monkeypatch, capsys):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    for line in re.findall(r"^(?:\.venv/bin/)?setdown (\w.*)", text, re.MULTILINE):
        words = shlex.split(line, comments=True)
        monkeypatch.setattr(f"setdown.cli.commands.{words[0]}.run", lambda args: 0)
        assert main(words) == 0, capsys.readouterr().err
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
