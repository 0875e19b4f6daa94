"""The search box, and paging through changes."""

from urllib.parse import quote

from dashboard import searching
from dashboard.insights.models import Word, WordMark
from dashboard.insights.queries import listing
from dashboard.models import Branch, Repository
from tests.dashboard.world import SUM, change_at


def titles(query):
    found = searching.search(list(Repository.objects.all()), query)
    return [change.title for each in found for change in each.changes]


def test_the_box_takes_whatever_names_a_change(client, scene):
    sha, pull = scene.broken, "/r/project/pull/3/"
    leads = {
        "#3": pull,
        " ３ ": pull,
        "https://github.com/Owner/Project/pull/3/files#diff-1": pull,
        sha[:8].upper(): change_at(sha).get_absolute_url(),
        f"github.com/owner/project/commit/{sha}": change_at(sha).get_absolute_url(),
        "https://github.com/owner/project/compare/v1.0...v1.1": "/r/project/compare/?base=v1.0&head=v1.1",
        SUM: f"/r/project/case/?id={quote(SUM, safe='')}",
    }
    assert {query: client.get("/search/", {"q": query}).get("Location") for query in leads} == leads
    assert "/r/project/charts/?op=sum" in client.get("/search/", {"q": "Sum"}).text
    for query in (
        "",
        "#9999999999999",
        "%",
        "\\",
        "a" * 5000,
        "http://x/y/z/pull/",
        "\N{SUPERSCRIPT TWO}²" * 9,
    ):
        assert "Type a pull request" in client.get("/search/", {"q": query}).text

    author = change_at(sha).author
    expected = {
        "layer_norm reduction": ["Reorder the LayerNorm reduction"],
        "文档": ["修复文档中的错误"],
        f"spee {author}": ["Speed up sum"],
        "fuse": ["Fuse mean"],
        "speed threads": [],
    }
    assert Word.objects.exists()
    assert {query: titles(query) for query in expected} == expected
    WordMark.objects.all().delete()
    Word.objects.all().delete()
    assert {query: titles(query) for query in expected} == expected

    Repository.objects.update(private=True)
    for query in [*leads, *expected]:
        assert "Nothing found" in client.get("/search/", {"q": query, "repository": "project"}).text


def test_pages_of_changes_and_of_results_hold_each_once(world, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 3)
    monkeypatch.setattr(searching, "CHANGES_A_PAGE", 3)
    shas = world.merge_all([{}] * 7)[::-1]
    branch = Branch.objects.get()
    for filters in ({}, {"verdict": "pending"}, {"size": "small"}):
        pages = [listing.listing(branch, **filters)]
        while pages[-1].older:
            pages.append(listing.listing(branch, before=pages[-1].older, **filters))
        assert [row.change.sha for page in pages for row in page.rows][:7] == shas
        assert listing.listing(branch, before=pages[2].newer, **filters).rows == pages[1].rows
        assert listing.listing(branch, skip=3, **filters).rows == pages[1].rows
        assert pages[0].newer is None

    found = searching.search([world.repository], "change")
    while found[-1].older:
        found += searching.search([world.repository], "change", found[-1].older)
    assert [change.sha for each in found for change in each.changes] == shas
