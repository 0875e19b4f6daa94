"""Debug output or a breakpoint is left in. A sentence that speaks to the user is not debug output.

It reports breakpoints, bare prints of values in library code, and markers such as `here` or `11111`, in tests
too. It leaves alone output behind a flag, debuggers, tools and examples.
"""

import re
from collections.abc import Iterator
from posixpath import basename

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.places import is_library
from changes.triage.printing import (
    HINT,
    PRINTED,
    QUIET,
    fixed_words,
    is_marker,
    literal_text,
    outputs,
    switches,
)
from changes.triage.sharing import shared
from changes.triage.sightings import Sighting, introduced, still_seen
from changes.triage.source import Language, Source
from changes.triage.wording import quoted
from opcheck.naming import is_test

RULE = "debug-output"

_BREAKPOINT = re.compile(
    r"\b(?=[bipdIr_s])((?<!\.)(breakpoint|IPython\.embed|__debugbreak|__brkpt)\(\)|raise\(SIGTRAP\)"
    r"|(\w*db\w*\.)?set_trace\(\))"
)
_HINT = re.compile(rf"{HINT.pattern}|break|set_trace|embed|SIGTRAP|brkpt")
_DEBUGGER = re.compile(r"break_?point|debug|pdb", re.IGNORECASE)
_TROUBLE = re.compile(
    r"warn|error|fail|usage|deprecat|invalid|cannot|can't|not |please|success|done|^(?-i:[A-Z]\w+ing )", re.I
)
_REPORTS = re.compile(
    r"print|dump|debug|show|display|summar|report|log|profil|progress|repr|usage|help|info|warn|error|bench|"
    r"check|assert|verbose|stats|trace|visuali|flops|analy[sz]|(?<![a-z])tim(e|ing)|(^|\.)main$",
    re.IGNORECASE,
)
_EXIT = re.compile(r"[;\s]*+(sys\.|std::|os\._)?(exit|abort|raise|throw|assert|__trap|asm|PADDLE_THROW)\b")
_BLANK_LINE = re.compile(r"""print\(["'\\n]*\)|(std::)?cout\W*(std::endl|n")""")
_ASSEMBLED = re.compile(r"^[\w:]+\s*<<\s*\w+\.str\(\)|\(\w+\.getvalue\(\)")
_LABELLED_VALUE = re.compile(r"\{[^{}]*=\}|\w ?[=:] ?[{%]")
_GRAMMAR = re.compile(r" (to|from|the|of|for|with|(is|are) \w+ed)\b|^[A-Z][a-z]+ [\w ]+[.!]$")
_FEWEST_WORDS_IN_A_SENTENCE = 4


def find(change: Change) -> Iterator[Finding]:
    by_source = {file.new: file for file in change.files}
    for seen in introduced(change.files, _leftovers, _HINT):
        code = quoted(seen.text)
        if seen.kind == "breakpoint":
            yield seen.finding(
                RULE, 80, f"A breakpoint is left in: {code}. Remove it.", f"遗留了断点：{code}。请删除。"
            )
        elif _looks_temporary(seen) and literal_text(seen) not in _quiet_messages(by_source[seen.source]):
            yield seen.finding(
                RULE,
                25 if is_test(seen.source.path) else 55,
                f"This looks like debug output: {code}. Remove it, or log it at a debug level.",
                f"这像是调试输出：{code}。请删除，或改为调试级别的日志。",
            )


def stands(finding: Finding, later: Later) -> bool:
    return still_seen(finding, later, _leftovers)


def _leftovers(source: Source) -> Iterator[Sighting]:
    for found in _BREAKPOINT.finditer(source.code):
        seen = Sighting(source, *found.span(), "breakpoint")
        if not (
            _serves_a_debugger(seen)
            or switches(seen)
            or source.code.endswith(("def ", "void "), 0, seen.start)
        ):
            yield seen
    yield from (seen for seen in outputs(source) if seen.kind != QUIET and not switches(seen))


def _serves_a_debugger(seen: Sighting) -> bool:
    """A debugger, and a test of one, stop and print on purpose."""
    return any(map(_DEBUGGER.search, (seen.source.path, seen.scope, *seen.source.guards_at(seen.start))))


def _looks_temporary(seen: Sighting) -> bool:
    source = seen.source
    if (source.language is Language.C and (seen.is_in_macro or not seen.scope)) or _serves_a_debugger(seen):
        return False
    if is_marker(seen):
        return is_library(source.path) or (is_test(source.path) and seen.kind == PRINTED)
    return (
        seen.kind == PRINTED
        and is_library(source.path)
        and not (_has_an_audience(seen) or _is_a_message(seen))
    )


def _has_an_audience(seen: Sighting) -> bool:
    source = seen.source
    return bool(
        _is_program(source)
        or _REPORTS.search(f"{basename(source.path)}.{seen.scope}")
        or any(guard.startswith(("except", "catch")) for guard in source.guards_at(seen.start))
        or "file=" in seen.text.replace("file=sys.stderr", "")
        or source.code.endswith("lambda: ", 0, seen.start)  # whoever is given it decides
        or _EXIT.match(source.code, seen.end)
    )


def _is_a_message(seen: Sighting) -> bool:
    words = fixed_words(seen)
    if _TROUBLE.search(words) or _BLANK_LINE.fullmatch(seen.text) or _ASSEMBLED.search(seen.text):
        return True
    if _LABELLED_VALUE.search(literal_text(seen)) and not re.search(r"\b([A-Za-z]++ ){4}", words):
        return False
    count = len(re.findall(r"[A-Za-z_][\w.]*|[\u4e00-\u9fff]{1,2}", words))
    return count >= _FEWEST_WORDS_IN_A_SENTENCE or bool(_GRAMMAR.search(words))


@shared
def _quiet_messages(file: File) -> set[str]:
    """To turn one of these on is to raise logging, which has a rule of its own."""
    return {literal_text(seen) for seen in outputs(file.old) if seen.kind == QUIET or switches(seen)} - {""}


@shared
def _is_program(source: Source) -> bool:
    return ("__main__" if source.language is Language.PYTHON else "int main(") in source.text
