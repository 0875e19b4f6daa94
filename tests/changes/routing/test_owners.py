import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from changes.git import Git
from changes.routing.owners import SIZE_LIMIT, Owners, owners_at
from changes.routing.patterns import Pattern

NAMES = ("a", "b", "ab", "a.js", "A")
GLOBS = (*NAMES, "*", "**", "a*", "*.js", "?", "*b*")


def matches(typed, path):
    return Pattern.parse(typed).matches(path.split("/"))


@pytest.mark.parametrize(
    ("typed", "taken", "left"),
    [
        ("*.js", ["a.js", "x/y/a.js"], ["a.jsx", "a.JS"]),
        ("/build/logs/", ["build/logs/a", "build/logs/x/a"], ["x/build/logs/a", "build/logs"]),
        ("docs/*", ["docs/start.md"], ["docs/app/trouble.md", "x/docs/start.md"]),
        ("apps/", ["apps/a", "x/apps/y/a"], ["apps", "myapps/a"]),
        ("**/logs", ["logs/a", "deeply/nested/logs/a", "logs"], ["logs2/a"]),
        ("/apps/github", ["apps/github", "apps/github/a"], ["apps/githubx"]),
        ("?.md", ["文.md"], ["ab.md"]),
        ("/*", ["a"], ["x/a"]),
        (r"my\ file", ["x/my file"], ["my"]),
        (r"\[id\]\*", ["[id]*"], ["i", "[id]x"]),
    ],
)
def test_a_pattern_takes_what_github_says_it_takes(typed, taken, left):
    assert [path for path in taken + left if matches(typed, path)] == taken


def test_patterns_agree_with_gitignore_except_for_a_last_star(repo):
    chance = random.Random(8)
    paths = sorted({"/".join(chance.choices(NAMES, k=chance.randint(1, 4))) for _ in range(300)})
    patterns = set()
    while len(patterns) < 120:
        names = chance.choices(GLOBS, k=chance.randint(1, 3))
        if names[-1] != "*":
            patterns.add(chance.choice(("", "/")) + "/".join(names) + chance.choice(("", "/")))
    for typed in sorted(patterns):
        (repo.path / ".gitignore").write_text(f"{typed}\n/sentinel\n")
        asked = "\0".join([*paths, "sentinel"]).encode()
        ignored = set(repo.git("check-ignore", "-z", "--stdin", stdin=asked).split("\0")) - {"", "sentinel"}
        assert {path for path in paths if matches(typed, path)} == ignored, typed


@given(
    st.lists(st.lists(st.sampled_from((*GLOBS, "")), min_size=1, max_size=3).map("/".join), max_size=8),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=4).map("/".join),
)
def test_the_last_rule_that_matches_wins(rules, path):
    rules = [typed for typed in rules if Pattern.parse(typed)]
    matching = [(f"@user{index}",) for index, typed in enumerate(rules) if matches(typed, path)]
    owners = Owners("\n".join(f"{typed} @user{index}" for index, typed in enumerate(rules)))
    assert owners.of(path) == (matching[-1] if matching else ())


def test_a_rule_without_owners_disowns_and_an_invalid_one_is_skipped():
    owners = Owners(
        "* @all\r\n\r\n/apps/ @org/team a@example.com #@not\r\n/apps/github\r\n"
        "!x @no\n[xy] @no\n\\#x @no\nx no\nx @yes no\n  # x @no\n"
    )
    assert owners.of("apps/a") == ("@org/team", "a@example.com")
    assert owners.of("apps/github/a") == ()
    assert {owners.of(path) for path in ("x", "!x", "#x", "[xy]")} == {("@all",)}


def test_many_stars_do_not_make_matching_explode():
    assert not matches("/".join(["**", "a*a*a*a*a*a*a*a"] * 20 + ["b"]), "/".join(["a" * 60] * 60))


def test_the_first_of_githubs_locations_is_used(repo):
    git, found = Git.open(repo.path), []
    for place in ("src/CODEOWNERS", "docs/CODEOWNERS", "CODEOWNERS", ".github/CODEOWNERS"):
        found.append(owners_at(git, repo.commit("Own", {place: f"\ufeff* @in{len(found)}"})).of("x"))
    assert found == [(), ("@in1",), ("@in2",), ("@in3",)]
    too_large = repo.commit("Grow", {".github/CODEOWNERS": "* @in4".ljust(SIZE_LIMIT)})
    assert owners_at(git, too_large).of("x") == ()
