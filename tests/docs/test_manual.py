import re
import shlex
import subprocess
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from dashboard.config import load_config
from docs.generator.commands import parsers

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
WRITTEN = [README, *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*WRITTEN, *sorted(ROOT.glob("docs/reference/*.md"))]
MOST_WORDS = 18_000


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them of the headings."""
    tokens = tokens_of(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    inline = [child for token in tokens_of(page) for child in token.children or ()]
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    return [target for target in targets if target and not urlsplit(target).scheme]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target.resolve()))


def blocks_in(language):
    return [token.content for page in WRITTEN for token in tokens_of(page) if token.info == language]


def test_a_link_needs_its_file_and_its_heading():
    assert resolves("docs/architecture.md#architecture", README)
    assert not resolves("docs/architecture.md#no-such-heading", README)
    assert not resolves("docs/no-such-page.md", README)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert [link for link in links_of(page) if not resolves(link, page)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(README)}
    assert set(PAGES) - linked == {README}


def test_the_pages_that_code_and_templates_name_exist():
    """Not those in tests, whose own repositories have docs too."""
    pattern = r"(^|[^/A-Za-z])docs/[a-z/-]+\.(md|csv)(#[a-z-]+)?"
    found = subprocess.run(
        ["git", "grep", "-ohIE", pattern, "--", ":!tests"], cwd=ROOT, capture_output=True, text=True
    )
    if found.returncode == 128:
        pytest.skip("this is not a clone")
    named = set(re.findall(r"docs/\S+", found.stdout))
    assert named
    assert [link for link in named if not resolves(link, README)] == []


def test_the_commands_in_examples_take_their_arguments():
    known = {parser.prog: parser for parser in parsers()}
    commands = re.findall(r"(?m)\b(op(?:watch|check) [a-z]+)( [^#<>|\n]*|$)", "".join(blocks_in("sh")))
    assert len(commands) > 20
    for command, arguments in commands:
        known[command].parse_args(shlex.split(arguments))


def test_the_settings_in_examples_load():
    examples = [text for text in blocks_in("toml") if "[[part]]" not in text]  # that one is a split's plan
    assert examples
    for text in examples:
        assert load_config("custom", text).variants


def test_the_manual_stays_short():
    """The generated reference is not counted."""
    assert sum(len(page.read_text("utf-8").split()) for page in WRITTEN) < MOST_WORDS
