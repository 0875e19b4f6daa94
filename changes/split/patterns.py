"""One edit, repeated over many files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from changes.split.facts import Facts
from changes.split.rewrites import Rewrite
from changes.split.stack import Departure, Pattern, Replacement, Rule

FEWEST_FILES = 10
_FEWEST_FOR_A_RULE = 3
_STRAY_SHARE = 0.1
"""Of a pattern's lines, how many its exceptions may add."""
_REWRITES_SHOWN = 5


def find_patterns(files: Sequence[Facts]) -> list[list[Facts]]:
    """The files of each pattern."""
    motifs = {file.path: _motifs(file) for file in files}
    holders: dict[Rewrite, list[Facts]] = defaultdict(list)
    for file in files:
        for motif in motifs[file.path]:
            holders[motif].append(file)
    rules = {motif for motif, having in holders.items() if len(having) >= _FEWEST_FOR_A_RULE}
    stray = {file.path: _stray_lines(file, rules) for file in files if motifs[file.path]}
    telling = {motif: holders[motif] for motif in rules if motif.has_name}

    patterns = []
    for lead in sorted(telling, key=lambda motif: (-len(holders[motif]), motif)):
        if sum(stray.get(file.path) == 0 for file in holders[lead]) >= FEWEST_FILES:
            members = _reached(lead, telling, motifs, stray)
            # The same swap of names, made in a way of its own, as when the line moves too.
            members |= {file.path: file for file in files if file.path in stray and file.changed >= {*lead}}
            patterns.append(_affordable(members.values(), stray))
            for file in patterns[-1]:
                del stray[file.path]
    return patterns


def _reached(
    lead: Rewrite,
    holders: Mapping[Rewrite, Sequence[Facts]],
    motifs: Mapping[str, Collection[Rewrite]],
    stray: Mapping[str, int],
) -> dict[str, Facts]:
    """The free files that follow `lead`, or a rule that those which follow it bring along."""
    members: dict[str, Facts] = {}
    seen: Counter[Rewrite] = Counter()
    pending = [lead]
    while pending:
        for file in holders[pending.pop()]:
            if file.path in stray and file.path not in members:
                members[file.path] = file
                brought = [motif for motif in motifs[file.path] if motif in holders and not stray[file.path]]
                seen.update(brought)
                pending += [motif for motif in brought if seen[motif] == 1]
    return members


def _affordable(files: Collection[Facts], stray: Mapping[str, int]) -> list[Facts]:
    """Leaves out the files in which too much else happens."""
    allowance = _STRAY_SHARE * sum(file.added + file.deleted - stray[file.path] for file in files)
    kept = []
    for file in sorted(files, key=lambda file: (stray[file.path], file.path)):
        if (allowance := allowance - stray[file.path]) >= 0:
            kept.append(file)
    return sorted(kept, key=lambda file: file.path)


def describe_pattern(files: Sequence[Facts]) -> Pattern:
    holders = Counter(motif for file in files for motif in _motifs(file))
    spellings: dict[Rewrite, Counter[Rewrite]] = defaultdict(Counter)
    for file in files:
        for rewrite in _rewrites(file):
            spellings[rewrite.motif][rewrite] += 1
    rules = {motif: count for motif, count in holders.most_common() if count >= _FEWEST_FOR_A_RULE}
    exceptions = []
    for file in files:
        if lines := _stray_lines(file, rules):
            others = dict.fromkeys(each for each in _rewrites(file) if each.motif not in rules)
            shown = tuple(Replacement(*each) for each in list(others)[:_REWRITES_SHOWN])
            exceptions.append(Departure(file.path, lines, shown))
    return Pattern(
        tuple(
            Rule(*_trimmed(spellings[motif].most_common(1)[0][0]), count) for motif, count in rules.items()
        ),
        tuple(sorted(exceptions, key=lambda each: -each.lines)),
    )


def _trimmed(rewrite: Rewrite) -> Rewrite:
    """Without the closing punctuation that both sides have."""
    old, new = rewrite
    while old.endswith((")", "]", ";", ",")) and old[-1:] == new[-1:] and len(old) > 1:
        old, new = old[:-1], new[:-1]
    return Rewrite(old, new)


def _rewrites(file: Facts) -> list[Rewrite]:
    return [rewrite for made in file.rewrites.values() for rewrite in made or ()]


def _motifs(file: Facts) -> Collection[Rewrite]:
    return dict.fromkeys(rewrite.motif for rewrite in _rewrites(file))


def _stray_lines(file: Facts, rules: Collection[Rewrite]) -> int:
    return sum(
        hunk.added + hunk.deleted
        for hunk, made in file.rewrites.items()
        if made is None or any(each.motif not in rules for each in made)
    )
