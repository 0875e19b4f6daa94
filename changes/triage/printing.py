"""The statements that write to a log or a terminal, and whether they do so by default."""

import re
from collections.abc import Iterator

from changes.triage.calls import arguments
from changes.triage.sharing import shared
from changes.triage.sightings import Sighting
from changes.triage.source import LONGEST_STATEMENT, Language, Source

HINT = re.compile(r"LOG|log|print|cout|cerr|\.write\(|warn")
QUIET, LOGGED, PRINTED = "quiet", "logged", "printed"

_C = re.compile(
    r"\b(?=[VGDLSscpf])(?:(?P<level>VLOG|GLOG|DVLOG|DLOG|LOG)(?P<limited>_IF|_EVERY_N|_FIRST_N)?\s*\(\s*(?P<value>\w+)"
    r"|(?:spdlog::|SPDLOG_)(?P<named>\w+)\s*\("
    r"|(?:std::)?(?:cout|cerr|clog)\s*<<|(?:std::)?(?:printf|puts)\s*\(|fprintf\s*\(\s*std(?:err|out))"
)
_PYTHON = re.compile(
    r"(?<![\w.])(?:(?:pprint\.)?p?print|sys\.std(?:out|err)\.write)\("
    r"|\b(?=\w{0,40}(?:log|LOG|Log))\w++(?:\(\w*\))?\.(?P<named>debug|trace|info|warn|warning|error|critical|log)\("
)
SWITCH = re.compile(
    r"debug|verbos|vlog|log_?level|isEnabledFor|FLAGS_|getenv|environ|trace|print|profil", re.I
)
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'""")
_MARKER = re.compile(
    r"""^\W*(\w+[ _])?(debug|dbg)(?![a-z])(?!\ (mode|info|build|log|level)) | 调试
    | ^\W*((got|i\ am|reached|run|in)\ )?here\W*\d*\W*$
    | \b(x{3,}|a{3,}|wtf|asdf)\b | @@@ | \?\?\?
    | (?<![\w.])(?P<digit>[1-9])(?P=digit){3,}\b | ^\W*(?P<sound>[a-z]{2,4})(?P=sound){2,}\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-\d.]*l*[a-z]|\\[nt]")


@shared
def outputs(source: Source) -> list[Sighting]:
    """A sighting's kind says how it writes."""
    return list(_outputs(source))


def _outputs(source: Source) -> Iterator[Sighting]:
    if source.language is Language.C:
        for found in _C.finditer(source.code):
            end = source.code.find(";", found.start(), found.start() + LONGEST_STATEMENT)
            yield Sighting(source, found.start(), max(end, found.end()), _kind(source, found))
    elif source.language is Language.PYTHON:
        for found in _PYTHON.finditer(source.code):
            if not source.code.endswith("def ", 0, found.start()):
                end = arguments(source, found.end() - 1)[-1].end + 1
                yield Sighting(source, found.start(), end, _kind(source, found))


def guards(seen: Sighting) -> list[str]:
    """The branches that lead to it, the preprocessor's too."""
    return seen.source.guards_at(seen.start) + seen.source.conditions_at(seen.start)


def switches(seen: Sighting) -> list[str]:
    """The conditions that keep it quiet until someone asks for it."""
    return [guard for guard in guards(seen) if SWITCH.search(guard)]


def literal_text(seen: Sighting) -> str:
    return " ".join(double or single for double, single in _STRING.findall(seen.text))


def fixed_words(seen: Sighting) -> str:
    """Its text, less the places where values go."""
    return _PLACEHOLDER.sub(" ", literal_text(seen))


def is_marker(seen: Sighting) -> bool:
    """Such as `here` or `11111`, which only says that the line was reached."""
    return _MARKER.search(fixed_words(seen)[:400]) is not None


def _kind(source: Source, found: re.Match[str]) -> str:
    said = found.groupdict()
    if named := (said["named"] or "").lower():
        level = source.code[found.end() : found.end() + 40].partition(",")[0].strip()
        loud = named == "log" and re.search(r"INFO|WARN|ERROR", level)
        return QUIET if named in ("debug", "trace", "log") and not loud else LOGGED
    if not said.get("level"):
        return PRINTED
    if said["limited"] or said["level"].startswith("D"):
        return QUIET
    return LOGGED if said["value"] in ("0", "INFO", "WARNING", "ERROR") else QUIET
