"""One edit, repeated over many files: the rules that give the new text, and every line that they do not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from changes.split.facts import Facts
from changes.split.learning import learn
from changes.split.names import identifiers
from changes.split.passages import Passage
from changes.split.rules import Rewriter, Template, spelled
from changes.split.stack import Departure, Pattern, Replacement, Rule

FEWEST_FILES = 10
_STRAY_SHARE = 0.1
"""Of a pattern's lines, how many its exceptions may add."""
_MOST_DEFINERS = 3  # a name that more files define, such as a method that all override, is no one's


@dataclass(frozen=True, eq=False)
class _Reading:
    """A file, once the rules have been applied to it."""

    file: Facts
    rules: Collection[Template]
    """Those that get a passage right."""
    exceptions: Sequence[Passage]

    @property
    def stray(self) -> int:
        return sum(passage.lines for passage in self.exceptions)


def find_patterns(files: Sequence[Facts]) -> list[list[Facts]]:
    """The files of each pattern. Those that define what it is about come first."""
    files = [file for file in files if file.edit and len(set(file.edit.file.modes)) == 1 and file.edit.hunks]
    patterns: list[list[Facts]] = []
    # The files that are left may follow a rule that contradicts one of those found.
    while len(files) >= FEWEST_FILES and (found := list(_patterns(files))):
        patterns += found
        taken = {file.path for following in found for file in following}
        files = [file for file in files if file.path not in taken]
    return patterns


def _patterns(files: Sequence[Facts]) -> Iterator[list[Facts]]:
    rules, free = _read(files)
    for lead in rules:
        if sum(lead in each.rules and not each.stray for each in free) >= FEWEST_FILES:
            followed = _brought_along(lead, free)
            defining = _definers([each.file for each in free], followed)
            # The same edit made in a way of its own is an exception, and not a part by itself.
            names = {*identifiers(" ".join(lead.fixed).encode(errors="replace")), *lead.subjects}
            members = [
                each
                for each in free
                if each.file.path in defining
                or followed & {*each.rules}
                or set() < names <= each.file.touched
            ]
            kept = _affordable(members, defining)
            free = [each for each in free if each not in kept]
            yield [each.file for each in kept]


def _read(files: Sequence[Facts]) -> tuple[list[Template], list[_Reading]]:
    rules = learn({file.path: file.passages for file in files})
    rewriter = Rewriter(rules)
    readings = []
    for file in files:
        followed, exceptions = set(), []
        for passage in file.passages:
            tokens, used = rewriter.rewrite(*passage.tokens) if passage.tokens else (None, set())
            if passage.tokens and tokens == passage.tokens[1]:
                followed |= used
            else:
                exceptions.append(passage)
        readings.append(_Reading(file, followed, exceptions))
    return rules, readings


def _brought_along(lead: Template, readings: Sequence[_Reading]) -> set[Template]:
    """It, and the rules that share with one of those a file that has no exception."""
    followed: set[Template] = set()
    grown = {lead}
    while grown > followed:
        followed = grown
        grown = followed.union(*(e.rules for e in readings if not e.stray and followed & {*e.rules}))
    return followed


def _definers(files: Sequence[Facts], rules: Collection[Template]) -> dict[str, set[int]]:
    """By path, the new lines that define what the rules are about."""
    subjects = {name for rule in rules for name in rule.subjects}
    places: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for file in files:
        for each in file.defined:
            if each.name in subjects:
                places[each.name][file.path].add(each.line)
    lines: dict[str, set[int]] = defaultdict(set)
    for having in (each for each in places.values() if len(each) <= _MOST_DEFINERS):
        for path, own in having.items():
            lines[path] |= own
    return lines


def _affordable(readings: Sequence[_Reading], defining: Collection[str]) -> list[_Reading]:
    """Leaves out the files in which too much else happens."""
    allowance = _STRAY_SHARE * sum(each.file.added + each.file.deleted - each.stray for each in readings)
    kept = []
    for each in sorted(readings, key=lambda each: (each.file.path not in defining, each.stray)):
        if each.stray <= max(allowance, 0):
            allowance -= each.stray
            kept.append(each)
    return sorted(kept, key=lambda each: (each.file.path not in defining, each.file.path))


def describe_pattern(files: Sequence[Facts]) -> Pattern:
    rules, readings = _read(files)
    counts = Counter(rule for each in readings for rule in each.rules)
    rules = [rule for rule in rules if rule in counts]
    defining = _definers(files, rules)
    exceptions = (
        Departure(each.file.path, each.stray, replacements)
        for each in sorted(readings, key=lambda each: (each.file.path not in defining, -each.stray))
        if (replacements := (*_move(each.file), *(passage.text for passage in each.exceptions)))
    )
    return Pattern(
        tuple(Rule(spelled(rule.old), spelled(rule.new), counts[rule]) for rule in rules),
        tuple(exceptions),
        tuple(_definitions(files, defining)),
    )


def _move(file: Facts) -> list[Replacement]:
    return [Replacement(file.old_path, file.path)] if file.old_path != file.path else []


def _definitions(files: Sequence[Facts], defining: Mapping[str, Collection[int]]) -> Iterator[Departure]:
    for file in files:
        lines = defining.get(file.path, ())
        if held := [each for each in file.passages if any(line in each.new_lines for line in lines)]:
            yield Departure(file.path, sum(each.lines for each in held), tuple(each.text for each in held))
