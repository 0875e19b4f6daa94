"""Debug output or a breakpoint is left in. A sentence that speaks to the user is not debug output."""

import re
from collections.abc import Iterator

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.places import in_tests, is_library
from changes.triage.printing import HINT, PRINTED, QUIET, literal_text, outputs, switches
from changes.triage.sharing import shared
from changes.triage.sightings import Sighting, introduced, still_seen
from changes.triage.source import Language, Source
from changes.triage.wording import quoted

RULE = "debug-output"

_BREAKPOINT = re.compile(
    r"\b(?=[bipdIr_s])((?<!\.)(breakpoint|IPython\.embed|__debugbreak|__brkpt)\(\)|raise\(SIGTRAP\)"
    r"|(\w*db\w*\.)?set_trace\(\))"
)
_HINT = re.compile(rf"{HINT.pattern}|break|set_trace|embed|SIGTRAP|brkpt")
_MARKER = re.compile(
    r"""^\W*(\w+[ _])?(debug|dbg)(?![a-z])(?!\ (mode|info|build|log|level)) | 调试
    | ^\W*((got|i\ am|reached|run|in)\ )?here\W*\d*\W*$
    | \b(x{3,}|a{3,}|wtf|asdf)\b | @@@ | \?\?\?
    | (?<![\w.])(?P<digit>[1-9])(?P=digit){3,}\b | ^\W*(?P<sound>[a-z]{2,4})(?P=sound){2,}\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-\d.]*l*[a-z]|\\[nt]")
_TROUBLE = re.compile(
    r"warn|error|fail|usage|deprecat|invalid|cannot|can't|not |please|success|done|^(?-i:[A-Z]\w+ing )", re.I
)
_REPORTS = re.compile(
    r"print|dump|debug|show|display|summar|report|log|profil|progress|repr|usage|help|info|warn|error|bench|"
    r"check|assert|verbose|stats|trace|visuali|flops|(^|\.)main$",
    re.IGNORECASE,
)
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
                25 if in_tests(seen.source.path) else 55,
                f"This looks like debug output: {code}. Remove it, or log it at a debug level.",
                f"这像是调试输出：{code}。请删除，或改为调试级别的日志。",
            )


def stands(finding: Finding, later: Later) -> bool:
    return still_seen(finding, later, _leftovers)


def _leftovers(source: Source) -> Iterator[Sighting]:
    for found in _BREAKPOINT.finditer(source.code):
        seen = Sighting(source, *found.span(), "breakpoint")
        # A test of a tracer or a debugger stops on purpose.
        meant = re.search(r"break_?point|debug|pdb", f"{source.path} {seen.scope}", re.IGNORECASE)
        if not (meant or switches(seen) or source.code.endswith(("def ", "void "), 0, seen.start)):
            yield seen
    yield from (seen for seen in outputs(source) if seen.kind != QUIET and not switches(seen))


def _looks_temporary(seen: Sighting) -> bool:
    source, text = seen.source, literal_text(seen)
    words = _PLACEHOLDER.sub(" ", text)
    in_macro = source.text[slice(*source.span_of(seen.line))].endswith("\\") or not seen.scope
    if (source.language is Language.C and in_macro) or "debug" in source.path.lower():
        return False
    if _REPORTS.search(seen.scope.rpartition(".")[2]) and not _MARKER.search(words[:400]):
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
    is_sentence = count >= _FEWEST_WORDS_IN_A_SENTENCE or re.search(r" (to|from|the|of|for|with) ", words)
    return not is_sentence and not re.fullmatch(r"""print\(["'\\n]*\)|.*cout\W*(std::endl|n")""", seen.text)


@shared
def _quiet_messages(file: File) -> set[str]:
    """To turn one of these on is to raise logging, which has a rule of its own."""
    return {literal_text(seen) for seen in outputs(file.old) if seen.kind == QUIET or switches(seen)} - {""}


def _is_program(source: Source) -> bool:
    return ("__main__" if source.language is Language.PYTHON else "int main(") in source.text


def _precedes_exit(seen: Sighting) -> bool:
    following = seen.source.code[seen.end : seen.end + 200].lstrip("; \n")
    return bool(
        re.match(r"(sys\.|std::|os\._)?(exit|abort|raise|throw|assert|__trap|asm|PADDLE_THROW)\b", following)
    )
