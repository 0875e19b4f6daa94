"""Telling which finding a review thread is about."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from changes.reviews.spans import Span
from changes.triage.findings import Finding

# One line can have findings of several rules. These words say which is meant.
_TOPICS = {
    "undocumented-parameter": r"\b(un)?doc|describ|文档|注释|说明",
    "breaking-api": r"compatib|\bbreak|default|caller|兼容|默认",
    "commented-out-code": r"comment(ed)? out|\block|\bsync|注释掉|锁|同步",
    "always-on-logging": r"\bv?log|level|日志|级别",
    "debug-output": r"debug|print|调试|打印",
    "loosened-tolerance": r"toleran|[ar]tol|阈值|精度",
    "narrow-index": r"overflow|int64|溢出|越界",
    "warp-size": r"warp|wavefront|\bhip\b|rocm",
}


def finding_behind(findings: Sequence[Finding], talk: str, path: str, lines: Span | None) -> Finding | None:
    """`findings` come weightiest first. `path` and `lines` are the thread's, where it has them.

    None unless one place stands out: a follow-up closes with its finding, and one closed wrongly is lost.
    """
    words = set(re.findall(r"\w+", talk, re.ASCII))
    if named := [each for each in findings if each.key in words]:
        return named[0] if len(named) == 1 else None

    def fit(finding: Finding) -> tuple[bool, int]:
        on_lines = bool(lines and lines.first <= finding.line <= lines.last)
        return on_lines, len(words.intersection(finding.message.split("`")[1::2]))

    def on_topic(finding: Finding) -> bool:
        return finding.rule in _TOPICS and bool(re.search(_TOPICS[finding.rule], talk.lower(), re.ASCII))

    in_file = (
        each for each in findings if (each.path == path if path else PurePosixPath(each.path).name in talk)
    )
    scores = {each: (*fit(each), on_topic(each)) for each in in_file if any(fit(each))}
    top = max(scores.values(), default=None)
    best = [each for each, score in scores.items() if score == top]
    return best[0] if len({(each.path, each.line) for each in best}) == 1 else None
