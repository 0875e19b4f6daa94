"""HTML, Markdown and formulas in titles, paths, logs and error texts stay text."""

import csv
import io
from urllib.parse import urljoin, urlsplit

import pytest
from django.urls import resolve
from markdown_it import MarkdownIt

from tests.site.conftest import text_of
from tests.site.hostile import Markup, hostile, sources_in
from tests.site.stage import ODD_CASE, PRIVATE

EVERYWHERE = {"title", "path", "log", "error", "case", "author", "remark", "promise", "mute", "asker"}
markdown = MarkdownIt("gfm-like", {"linkify": False}).render


def of_type(replies, kind):
    return {str(key): text_of(reply) for key, reply in replies.items() if kind in reply["Content-Type"]}


def acted_in(pages):
    return {key: acted for key, html in pages.items() if (acted := Markup(html).acted)}


@pytest.mark.parametrize(
    "html", [hostile("x"), f'<a title="{hostile("x")}">', markdown(hostile("x").replace("<", ""))]
)
def test_the_text_would_be_seen_to_act(html):
    assert Markup(html).acted


def test_on_pages_and_in_the_admin(walk):
    pages = of_type(walk("admin"), "html")
    assert acted_in(pages) == {}
    assert sources_in("".join(pages.values())) >= EVERYWHERE | {"diff", "fetch", "token", "action"}


def test_on_the_pages_that_those_link_to(stage, walk):
    """One for each view and set of filters. They show other rows than the routes were filled in with."""
    starts = {route.url(stage): reply for route, reply in walk("admin").items() if not route.in_admin}
    links = {}
    for path, html in of_type(starts, "html").items():
        for link in (urlsplit(urljoin(path, each)) for each in Markup(html).links):
            if not link.netloc and not link.path.startswith("/admin/"):
                keys = frozenset(each.partition("=")[0] for each in link.query.split("&"))
                kind = (
                    resolve(link.path).route,
                    keys,
                    bool(sources_in(link.query)),
                    stage.merged.head.sha in link.path,
                )
                links[kind] = f"{link.path}?{link.query}"
    client = stage.client("admin")
    replies = {url: client.get(url) for url in links.values()}
    assert {url: reply.status_code for url, reply in replies.items() if reply.status_code >= 400} == {}
    assert acted_in(of_type(replies, "html")) == {}


def test_in_the_api(stage, walk):
    replies = {
        route: reply for route, reply in walk("admin").items() if route.in_api and sources_in(text_of(reply))
    }
    assert {reply["Content-Type"].partition(";")[0] for reply in replies.values()} == {
        "application/json",
        "text/x-patch",
    }
    assert sources_in("".join(of_type(replies, "json").values())) >= EVERYWHERE
    attempt = stage.script("reader").get(f"/api/v1/attempts/{stage.rows['attempts'].pk}").json()
    assert attempt["log"] == hostile("log")


def test_in_a_spreadsheet(walk):
    cells = [
        cell
        for text in of_type(walk("admin"), "csv").values()
        for row in csv.reader(io.StringIO(text))
        for cell in row
    ]
    assert sources_in(" ".join(cells))
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))] == []


def test_on_github(stage):
    forge = stage.scene.forge
    ours = [each["body"] for each in forge.comments.values() if each["user"] == stage.scene.author]
    ours += [run["output"].get(key) or "" for run in forge.check_runs.values() for key in ("summary", "text")]
    assert acted_in({text: markdown(text) for text in ours}) == {}
    assert sources_in("".join(ours)) >= {"case", "path"}


def test_in_a_script_that_is_downloaded(stage):
    reply = stage.client("reader").get(f"/r/{PRIVATE}/case/repro.py", {"id": ODD_CASE})
    assert reply.status_code == 404
