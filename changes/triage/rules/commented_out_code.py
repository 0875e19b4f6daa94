"""Code is commented out rather than removed. It counts only if it ran before the change."""

import re
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding
from changes.triage.silenced import Silenced, silenced, still_silenced, subject_of
from changes.triage.source import Language
from changes.triage.suites import ASSERTION, TEST_HEADER
from changes.triage.wording import quoted

RULE = "commented-out-code"

_LOCK = re.compile(r"(?<![a-zA-Z])(un|rd|wr|spin|rw)?lock(?![a-z])|(?<![Bb])Lock|Unlock|[mM]utex|\.acquire\(")
_SYNC = re.compile(
    r"(?<![aA])(sync|Sync)(?!_?[bB]atch)|(?<![a-zA-Z])wait\w*\(|Wait\w*\(|[bB]arrier|fence|\.join\(\)|atomic[A-Z]"
)
_CHECK = re.compile(
    r"ENFORCE|CHECK|THROW|ASSERT|(?<![a-zA-Z])(assert|raise\b|throw\b|_?(check|validate|verify)\w*\()"
)
_OUTPUT = re.compile(r"\s*(\w*LOG\w*\(|(std::)?(cout|cerr)|f?printf?\(|\w*log\w*\.\w+\(|<<)", re.IGNORECASE)
_SAFEGUARDS = (
    (_LOCK, 100, "A lock", "锁"),
    (_SYNC, 95, "A synchronisation", "同步"),
    (_CHECK, 90, "A check", "检查"),
)

stands = still_silenced


def find(change: Change) -> Iterator[Finding]:
    for block in change.shared(silenced):
        about_tests = (
            block.file.language is Language.CMAKE or block.first(ASSERTION) or block.first(TEST_HEADER)
        )
        if not (block.file.is_test and about_tests):  # those have rules of their own
            yield _finding(block)


def _finding(block: Silenced) -> Finding:
    acting = [line for line in block.lines if not _OUTPUT.match(line[1])]
    line, code = block.lines[0]
    weight, what, what_zh = 25 if block.file.is_test or not acting else 45, "Code", "代码"
    advice, advice_zh = "Restore it, or remove it.", "请恢复或删除。"
    for sign, gravity, name, name_zh in _SAFEGUARDS:
        if found := next((each for each in acting if sign.search(re.sub(r'"[^"]*"', "", each[1]))), None):
            (line, code), weight, what, what_zh = found, gravity // (1 + block.file.is_test), name, name_zh
            advice = "Restore it, or remove it and say why that is safe."
            advice_zh = "请恢复；如确实不再需要，请删除并说明原因。"
            break
    source = block.file.new
    return Finding(
        RULE,
        source.path,
        line,
        f"{what} is commented out: {quoted(code)}. {advice}",
        f"{what_zh}被注释掉了：{quoted(code)}。{advice_zh}",
        f"{source.scope_at(source.span_of(line).end)} {subject_of(code)}",
        weight,
    )
