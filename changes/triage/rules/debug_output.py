"""Debug output or a breakpoint is left in. A sentence that speaks to the user is not debug output."""

import re
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.places import in_tests, is_library
from changes.triage.printing import HINT, PRINTED, QUIET, literal_text, outputs, switches
from changes.triage.sightings import Sighting, introduced, still_seen
from changes.triage.source import Language, Source
from changes.triage.wording import quoted

RULE = "debug-output"

_BREAKPOINT = re.compile(
    r"(?<![\w.])(breakpoint\(\)|(i?pdb|pudb|pdbpp)\.set_trace\(\)|(IPython\.)?embed\(\)|code\.interact\("
    r"|torch\.distributed\.breakpoint\(|raise\(SIGTRAP\)|__debugbreak\(\)|__brkpt\(\))|\.set_trace\(\)"
)
_HINT = re.compile(rf"{HINT.pattern}|break|set_trace|embed|interact|SIGTRAP|brkpt")
_MARKER = re.compile(
    r"(?i:^\W*(\w+[ _])?(debug|dbg)(?![a-z])(?! (mode|info|build|log|level))|^\W*((got|i am|reached|in) )?here\W*\d*\W*$)"
    r"|\b(?i:x{3,}|a{3,}|(ha){2,}|wtf|asdf)\b|(?<![\w.])(?P<digit>\d)(?P=digit){3,}\b|@@@|\?\?\?|调试|^\W*(?P<sound>[a-z]{2,4})(?P=sound){2,}\W*$"
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-\d.]*l*[a-z]|\\[nt]")
_TROUBLE = re.compile(
    r"warn|error|fail|usage|deprecat|invalid|cannot|can't|not |please|success|done|ing\b", re.I
)
_REPORTS = re.compile(
    r"print|dump|debug|show|display|summar|report|log|profil|progress|repr|usage|help|info|warn|error|bench|"
    r"check|assert|verbose|stats|trace|visuali|flops|(^|\.)main$",
    re.IGNORECASE,
)
_FEWEST_WORDS_IN_A_SENTENCE = 4


def find(change: Change) -> Iterator[Finding]:
    for seen in introduced(change.files, _leftovers, _HINT):
        code = quoted(seen.text)
        if seen.kind == "breakpoint":
            yield seen.finding(
                RULE, 80, f"A breakpoint is left in: {code}. Remove it.", f"遗留了断点：{code}。请删除。"
            )
        elif _looks_temporary(seen):
            yield seen.finding(
                RULE,
                25 if in_tests(seen.source.path) else 55,
                f"This looks like debug output: {code}. Remove it, or log it at a debug level.",
                f"这像是调试输出：{code}。请删除，或改为调试级别的日志。",
            )


def stands(finding: Finding, later: Later) -> bool:
    return still_seen(finding, later, _leftovers)


def _leftovers(source: Source) -> Iterator[Sighting]:
    stops = [Sighting(source, *found.span(), "breakpoint") for found in _BREAKPOINT.finditer(source.code)]
    for seen in stops:
        # A test of a tracer or a debugger stops on purpose.
        meant = re.search(r"break_?point|debug|pdb", f"{source.path} {seen.scope}", re.IGNORECASE)
        if not (meant or switches(seen) or source.code.endswith(("def ", "void "), 0, seen.start)):
            yield seen
    yield from (seen for seen in outputs(source) if seen.kind != QUIET and not switches(seen))


def _looks_temporary(seen: Sighting) -> bool:
    source, text = seen.source, literal_text(seen)
    words = _PLACEHOLDER.sub(" ", text)
    if _REPORTS.search(seen.scope.rpartition(".")[2]) or "debug" in source.path.lower():
        return False
    if _MARKER.search(words[:400]) and (seen.kind == PRINTED or is_library(source.path)):
        return is_library(source.path) or in_tests(source.path)
    if seen.kind != PRINTED or not is_library(source.path) or _is_program(source):
        return False
    guards = " ".join(source.guards_at(seen.start))
    if _REPORTS.search(f"{seen.scope} {source.path.rpartition('/')[2]}") or re.search(
        r"\b(except|catch)\b", guards
    ):
        return False
    if _TROUBLE.search(words) or "file=" in seen.text.replace("file=sys.stderr", "") or _precedes_exit(seen):
        return False
    if re.search(r"\{[^{}]*=\}|\w ?[=:] ?(\{|%)", text) and not re.search(r"([A-Za-z]+ ){4}", words):
        return True
    count = len(re.findall(r"[A-Za-z_][\w.]*|[\u4e00-\u9fff]{1,2}", words))
    return count < _FEWEST_WORDS_IN_A_SENTENCE and seen.text != "print()"


def _is_program(source: Source) -> bool:
    return ("__main__" if source.language is Language.PYTHON else "int main(") in source.text


def _precedes_exit(seen: Sighting) -> bool:
    following = seen.source.code[seen.end : seen.end + 200].lstrip("; \n")
    return bool(
        re.match(r"(sys\.|std::|os\._)?(exit|abort|raise|throw|assert|__trap|asm|PADDLE_THROW)\b", following)
    )
