"""Logging that had to be asked for now always runs.

It reports `VLOG(n)`, `DLOG`, `logger.debug` or a guarded print that becomes always-on, a new `VLOG(0)` at
every call, and a library that sets the debug level. It leaves alone failures that are now reported, and
`VLOG(0)` in a branch or in a function that loads, saves or reports.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.places import is_library
from changes.triage.printing import HINT, QUIET, SWITCH, guards, is_marker, literal_text, outputs, switches
from changes.triage.sightings import Sighting, introduced, still_seen, unmatched
from changes.triage.source import Source, squeezed
from changes.triage.wording import quoted

RULE = "always-on-logging"

_LEVEL = re.compile(
    r"\bsetLevel\(\s*(logging\.DEBUG|['\"]DEBUG['\"]|DEBUG|10)\s*\)|\bbasicConfig\([^()]*level\s*=\s*logging\.DEBUG"
    r"""|\bFLAGS_v\s*=\s*[1-9]|\benviron\[["']GLOG_v["']\]\s*=\s*["'][1-9]"""
)
_WARNS = re.compile(r"error|warn|fail|\bno(t|thing)?\b|unsupported|unimplemented", re.IGNORECASE)
_LEVEL_HINT = re.compile(r"setLevel|basicConfig|FLAGS_v|GLOG_v")
# A function that reports is meant to be heard, and one that runs once costs nothing.
_MEANT = re.compile(
    r"print|dump|debug|show|display|summar|report|log|profil|stat(?!e|ic)|^main$"
    r"|init|load|save|start|stop|finali|shutdown",
    re.IGNORECASE,
)


def find(change: Change) -> Iterator[Finding]:
    files = [file for file in change.files if is_library(file.path)]
    raised = {(new.source, new.start): (old, new) for file in files for old, new in _raised(file)}
    for old, seen in raised.values():
        yield seen.finding(
            RULE,
            _weight(old, seen),
            f"Logging that was on request is now always on: {quoted(seen.text)}. Put its level back.",
            f"这条日志原本按需输出，现在默认就会输出：{quoted(seen.text)}。请改回原来的级别。",
        )
    for seen in introduced(files, _level_zero, re.compile("VLOG")):
        # A marker is debug output, which has a rule of its own.
        if (seen.source, seen.start) not in raised and _at_every_call(seen) and not is_marker(seen):
            yield seen.finding(
                RULE,
                35,
                f"Level 0 is always on, so this logs at every call: {quoted(seen.text)}. Use a higher level.",
                f"0 级日志默认开启，每次调用都会输出：{quoted(seen.text)}。请使用更高的级别。",
            )
    for seen in introduced(files, _levels, _LEVEL_HINT):
        yield seen.finding(
            RULE,
            65,
            f"{quoted(seen.text)} turns on debug logging for every user. Leave the level to them.",
            f"{quoted(seen.text)} 会为所有用户打开调试日志。请把日志级别留给用户设置。",
        )


def stands(finding: Finding, later: Later) -> bool:
    return still_seen(finding, later, lambda source: [*filter(_is_on, outputs(source)), *_levels(source)])


def _raised(file: File) -> Iterator[tuple[Sighting, Sighting]]:
    if not (HINT.search(file.removed) or SWITCH.search(file.removed)):
        return
    old, new = outputs(file.old), outputs(file.new)
    if not (old and new):
        return
    old, new = unmatched(
        old,
        new,
        lambda seen: (seen.scope, _message(seen), seen.kind, len(guards(seen))),
        lambda seen: (seen.scope, _message(seen), _is_on(seen)),
        lambda seen: (_message(seen), _is_on(seen)),
    )
    quiet = defaultdict(list)
    for seen in old:
        if not _is_on(seen):
            quiet[seen.scope, _message(seen)].append(seen)
            if seen.kind == QUIET and (hunk := file.removing(seen.line)) and hunk.deleted == hunk.added:
                quiet[seen.scope, str(hunk.new_start + seen.line - hunk.old_start)].append(seen)
    for seen in filter(_is_on, new):
        if _reports_a_failure(seen):
            continue
        same = quiet[seen.scope, _message(seen)]
        reworded = [each for each in quiet[seen.scope, str(seen.line)] if _share_words(each, seen)]
        if was := next(
            (each for each in (same + reworded)[:5] if each.kind == QUIET or _lost_guard(each, seen)), None
        ):
            yield was, seen


def _is_on(seen: Sighting) -> bool:
    return seen.kind != QUIET and not switches(seen)


def _reports_a_failure(seen: Sighting) -> bool:
    complains = re.match(r"LOG\(ERROR|\w+\.error", seen.text) or _WARNS.search(literal_text(seen))
    return bool(complains and guards(seen))


def _lost_guard(old: Sighting, new: Sighting) -> bool:
    """Not one that is renamed, or that has become an early return."""
    function = new.source.definition_at(new.start)
    leading = new.source.code[max(function.end if function else 0, new.start - 4000) : new.start]
    names = {name for guard in switches(old) for name in re.findall(r"\w{5,}", guard)}
    returns_early = "return" in leading and any(name in leading for name in names)
    return len(guards(new)) < len(guards(old)) and not returns_early


def _weight(old: Sighting, new: Sighting) -> int:
    """The higher a line's level was, the more often its author expected it to run."""
    level = re.match(r"VLOG\(\s*(\d)\b", old.text)
    return 70 + 6 * min(int(level[1]) if level else 2, 3) - 12 * bool(new.source.guards_at(new.start))


def _message(seen: Sighting) -> str:
    return squeezed(literal_text(seen) or re.split(r"<<|\(", seen.text, maxsplit=1)[-1].rpartition("<<")[2])


def _share_words(old: Sighting, new: Sighting) -> bool:
    before, after = (set(re.findall(r"\w+", literal_text(seen))) for seen in (old, new))
    return 2 * len(before & after) >= max(1, len(before))


def _level_zero(source: Source) -> Iterator[Sighting]:
    return (seen for seen in outputs(source) if seen.kind != QUIET and seen.text.startswith("VLOG"))


def _at_every_call(seen: Sighting) -> bool:
    conditional = seen.source.guards_at(seen.start) or switches(seen)
    warns = _WARNS.search(literal_text(seen))
    return bool(seen.scope) and not (conditional or warns or seen.is_in_macro or _MEANT.search(seen.scope))


def _levels(source: Source) -> Iterator[Sighting]:
    for found in _LEVEL.finditer(source.bare):
        seen = Sighting(source, *found.span())
        asked = source.guards_at(seen.start) or re.search(r"debug|verbos|main", seen.scope, re.IGNORECASE)
        if source.code[seen.start] != " " and not asked:
            yield seen
