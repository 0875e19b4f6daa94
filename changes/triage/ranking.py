"""The order in which findings are shown."""

from collections import Counter
from collections.abc import Iterable

from changes.triage.findings import Finding

_AGAIN_BY_RULE = 0.85
_AGAIN_IN_FILE = 0.8


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Each counts for less the more weightier ones share its rule or its file, so the first few differ."""
    rules, paths = Counter[str](), Counter[str]()
    scores: dict[str, tuple[float, Finding]] = {}
    for finding in sorted(findings, key=lambda each: (-each.weight, each.path, each.line, each.rule)):
        if finding.key not in scores:
            discount = _AGAIN_BY_RULE ** rules[finding.rule] * _AGAIN_IN_FILE ** paths[finding.path]
            scores[finding.key] = finding.weight * discount, finding
            rules[finding.rule] += 1
            paths[finding.path] += 1
    return [finding for _, finding in sorted(scores.values(), key=lambda scored: -scored[0])]
