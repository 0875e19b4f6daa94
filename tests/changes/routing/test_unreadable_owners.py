import pytest
from django.template.loader import render_to_string

from changes.git import Git
from changes.routing.routes import Context, route

RULES = "# 负责人\n* @owner\n"


@pytest.mark.parametrize(
    ("content", "cause", "owns"),
    [
        (RULES.encode("utf-16"), "UTF-16", False),
        (RULES.encode("utf-16-be"), "UTF-16", False),
        (f"{RULES}文档/ @other".encode("gbk"), "not UTF-8", True),
        (RULES.encode("gbk"), "", True),
        (RULES.encode().ljust(3_000_000), "3 MB", False),
        (b"", "", False),
    ],
    ids=["utf-16", "no-bom", "gbk-rule", "gbk-comment", "large", "empty"],
)
def test_owners_are_never_lost_in_silence(repo, content, cause, owns):
    base = repo.commit("Own", {"docs/CODEOWNERS": content})
    routing = route(Git.open(repo.path), base, repo.commit("Edit", {"a.py": "a = 1"}), Context())

    assert any(each.owns for each in routing.reviewers) == owns
    assert bool(routing.as_json()["owners_problem"]) == bool(cause)
    for language in ("en", "zh"):
        comment = render_to_string(f"bot/{language}/routing.md", {"routing": routing})
        assert (cause in comment, "docs/CODEOWNERS" in comment) == (True, bool(cause))
