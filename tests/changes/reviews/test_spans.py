import random

from changes.git import Git
from changes.reviews.spans import Span, carried, hunks_between


def test_lines_are_followed_through_random_edits(repo):
    dice, old = random.Random(1), [f"old {number}" for number in range(1, 25)]
    versions = {}
    for version in range(25):
        new = []
        for line in old:
            new += [f"new {line} {extra}" for extra in range(dice.choice([0, 0, 0, 1, 3]))]
            new += [line] * (dice.random() < 0.7)
        versions[f"v{version}"] = new
    repo.commit("All", {name: "\n".join([*lines, ""]) for name, lines in (versions | {"old": old}).items()})

    for name, new in versions.items():
        hunks = hunks_between(Git.open(repo.path), "HEAD:old", f"HEAD:{name}")
        for first in range(1, 25):
            for last in range(first, 25):
                mine, span = old[first - 1 : last], carried(Span(first, last), hunks)
                held = new[span.first - 1 : span.last] if span else []
                assert [line for line in held if line in old] == [line for line in mine if line in new]
                untouched = "\n".join(["", *mine, ""]) in "\n".join(["", *new, ""])
                assert untouched != any(Span(first, last).meets(hunk.old) for hunk in hunks)
