"""A stack as text for a terminal."""

from collections.abc import Iterator, Sequence

from changes.split.printable import one_line
from changes.split.stack import CAVEAT, Departure, Kind, Part, Pattern, Stack
from changes.split.wording import counted

_LISTED = 20


def as_text(stack: Stack, proven: Sequence[bool] = ()) -> str:
    """`proven` says of each part whether it passes a check, where one was run."""
    if not stack.parts:
        return "The change leaves every file as it was."
    lines = [f"{counted(len(stack.parts), 'part')} in {counted(len(stack.topics), 'topic')}. {note(proven)}"]
    topic = None
    for number, part in enumerate(stack.parts, 1):
        if part.topic != topic and part.kind != Kind.MERGED and len(stack.topics) > 1:
            lines += ["", f"Topic {part.topic + 1}: {stack.topics[part.topic]}"]
        topic = part.topic
        lines += [
            "",
            f"{number:3}. {part.title}",
            *(f"     {one_line(line)}" for line in _about(part, proven[number - 1 : number])),
        ]
        lines += [f"       {line}" for line in (_pattern(part.pattern) if part.pattern else _files(part))]
    return "\n".join(lines)


def note(proven: Sequence[bool]) -> str:
    if not any(proven):
        return CAVEAT
    steps = "Every step passes" if all(proven) else f"{sum(proven)} of {len(proven)} steps are known to pass"
    return f"Applied in order, the parts give exactly the change's tree. {steps} the check."


def _about(part: Part, proven: Sequence[bool]) -> Iterator[str]:
    facts = [counted(len(part.files), "file"), f"+{part.added:,} -{part.deleted:,}"]
    facts += ["proven" if each else "not proven" for each in proven]
    if part.kind.quick:
        facts.append("quick to review")
    if part.depends_on:
        facts.append("after " + ", ".join(str(index + 1) for index in part.depends_on))
    yield "; ".join(facts)
    yield part.reason
    yield from (f"Broken dependency: {words}" for words in part.unmet)
    if part.oversize_reason:
        yield f"Over the limit. {part.oversize_reason}"


def _files(part: Part) -> Iterator[str]:
    for file in part.files[:_LISTED]:
        moved = f"{file.old_path} => " if file.old_path else ""
        yield one_line(f"{moved}{file.path} +{file.added:,} -{file.deleted:,}")
    yield from _rest(len(part.files), "file")


def _pattern(pattern: Pattern) -> Iterator[str]:
    for definition in pattern.definitions:
        yield from _departure(f"definition: {definition.path}", definition)
    for rule in pattern.rules:
        yield one_line(
            f"{counted(rule.files, 'file')}: {rule.old or '(nothing)'} => {rule.new or '(nothing)'}"
        )
    for exception in pattern.exceptions:
        yield from _departure(f"exception: {exception.path}, {counted(exception.lines, 'line')}", exception)


def _departure(heading: str, departure: Departure) -> Iterator[str]:
    yield one_line(heading)
    for each in departure.replacements:
        for sign, side in (("-", each.old), ("+", each.new)):
            for line in side.split("\n") if side else ():
                yield f"  {sign} {line[: len(line) - len(line.lstrip(' '))]}{one_line(line)}"


def _rest(count: int, noun: str) -> Iterator[str]:
    if count > _LISTED:
        yield f"and {counted(count - _LISTED, f'more {noun}')}"
