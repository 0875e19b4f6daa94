"""The parts of a repository in which a change mostly lies."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from changes.routing.patterns import Pattern
from changes.split.paths import Role, role
from opcheck.naming import is_test

MOST = 3
_LEAST_SHARE = 0.15
_WRAPPERS = {"src", "lib", "include", "python"}
_WHOLE = {"tools", "scripts", "examples", "benchmarks", "third_party", "extra"}
_SUPPORTING = {"tests", "docs", "build"}
_CI = re.compile(r"\.(github|gitlab|circleci|ci)\b|ci/")


def areas_of(lines: Mapping[str, int], named: Mapping[str, Sequence[str]]) -> list[str]:
    """`lines` is how much each path changed. `named` gives areas their patterns, and the last match wins."""
    patterns = [(Pattern.parse(each), area) for area, typed in named.items() for each in typed][::-1]
    weights: dict[str, float] = defaultdict(float)
    for path, count in lines.items():
        names = path.split("/")
        chosen = next((area for pattern, area in patterns if pattern and pattern.matches(names)), None)
        if area := chosen or _area(path):
            weights[area] += (count + 1) ** 0.5  # so that one long file does not outweigh ten others
    # Most changes bring their tests, and that puts none of them in the area of tests.
    weights = {area: weight for area, weight in weights.items() if area not in _SUPPORTING} or weights
    ranked = sorted(weights, key=lambda area: (-weights[area], area))[:MOST]
    return ranked[:1] + [area for area in ranked[1:] if weights[area] >= _LEAST_SHARE * sum(weights.values())]


def _area(path: str) -> str:
    """`phi` for paddle/phi/…, and `distributed` for python/paddle/distributed/…"""
    folders = path.split("/")[:-1]
    if _CI.match(path):
        return "ci"
    if is_test(path):
        return "tests"
    if role(path) == Role.BUILD or path.startswith("cmake/"):
        return "build"
    if role(path) == Role.PROSE or path.startswith(("doc/", "docs/")):
        return "docs"
    if not folders or folders[0] in _WHOLE:
        return "".join(folders[:1])
    inner = [folder for folder in folders if folder not in _WRAPPERS]
    return inner[1] if len(inner) > 1 else folders[0]
