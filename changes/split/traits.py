"""A file, or a group of files, as sets of things that it may have in common with another."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from posixpath import dirname

from changes.split import paths
from changes.split.facts import Facts
from changes.split.names import Vocabulary, identifiers, phrases, words
from changes.split.past import DEPTH, Past
from opcheck.naming import is_test

Weighted = Mapping[Hashable, float]


@dataclass(frozen=True)
class Traits:
    sets: Mapping[str, Weighted]
    measures: Sequence[float]

    @classmethod
    def joined(cls, members: Sequence["Traits"]) -> "Traits":
        sets: dict[str, dict[Hashable, float]] = {name: {} for name in members[0].sets}
        for member in members:
            for name, weighted in member.sets.items():
                sets[name].update(weighted)
        by_measure = zip(*(member.measures for member in members), strict=True)
        return cls(sets, [math.fsum(values) / len(members) for values in by_measure])


def traits_of(files: Sequence[Facts], vocabulary: Vocabulary, past: Past) -> list[Traits]:
    # Of a file's whole text, only what some edit is about can tie it to another.
    telling = frozenset().union(*(_telling(file) for file in files))
    return [
        Traits(_from_text(file, vocabulary, telling) | _from_past(file, past), _measures(file, past))
        for file in files
    ]


def _telling(file: Facts) -> set[str]:
    return {paths.stem(file.path), *file.fresh, *file.gone, *(each.name for each in file.around)}


def _from_text(file: Facts, vocabulary: Vocabulary, telling: frozenset[str]) -> dict[str, Weighted]:
    def by_rarity(names: Iterable[str]) -> Weighted:
        return {name: vocabulary.rarities.get(name, 1.0) ** 3 for name in names}

    around = {each.name for each in file.around}
    replaced = {each for made in file.rewrites.values() for each in made or () if all(each)}
    named = [paths.subject(file.path)]
    return {
        "touched": by_rarity(file.touched),
        "changed": by_rarity(file.changed),
        "fresh": by_rarity(file.fresh),
        "gone": by_rarity(file.gone),
        "content": by_rarity(file.content & telling),
        "defined": by_rarity(each.name for each in file.defined),
        "around": by_rarity(around),
        "imports": by_rarity(file.imports),
        "words": by_rarity(words(file.changed | around) | words(named)),
        "phrases": by_rarity(phrases(file.changed | around) | phrases(named)),
        "stem": by_rarity([paths.stem(file.path)]),
        "subject": by_rarity(named),
        "name_words": by_rarity(words(named) | phrases(named)),
        "path_words": by_rarity(words(identifiers(file.path.encode()))),
        "folders": dict.fromkeys(paths.folders(file.path) + paths.folders(file.old_path), 1.0),
        "folder": {dirname(file.path): 1.0},
        "lines": dict.fromkeys(file.lines, 1.0),
        "rewrites": dict.fromkeys(replaced, 1.0),
        "motifs": {each.motif: 1.0 for each in replaced},
    }


def _from_past(file: Facts, past: Past) -> dict[str, Weighted]:
    own = past.latest(file.old_path, 60)
    nearby = past.latest(f"{dirname(file.old_path)}/", 40)
    latest = [past.steps[position] for position in own[:5] or nearby[:3]]

    def by_focus(positions: Iterable[int]) -> Weighted:
        return {position: len(past.steps[position].paths) ** -0.5 for position in positions}

    return {
        "commits": by_focus(own),
        "last_commits": by_focus(own[:2]),
        "folder_commits": by_focus(nearby),
        "authors": {step.author: 1.0 for step in latest},
        "last_author": {step.author: 1.0 for step in latest[:1]},
        "subjects": {word: 1.0 for step in latest for word in words([step.subject])},
        "partners": {dirname(path): 1.0 for step in latest for path in step.paths},
    }


def _measures(file: Facts, past: Past) -> list[float]:
    own = past.latest(file.old_path, 60)
    role = paths.role(file.path)
    return [
        *(file.status == status for status in "ADR"),
        is_test(file.path),
        role <= paths.Role.SOURCE,
        role == paths.Role.PYTHON,
        role,
        math.log1p(file.added),
        math.log1p(file.deleted),
        (file.added + 1) / (file.added + file.deleted + 2),
        math.log1p(len(file.rewrites)),
        math.log1p(len(file.changed)),
        math.log1p(len(file.fresh)),
        math.log1p(len(own)),
        math.log1p(past.end - own[0] if own else DEPTH) if past.end else -1,
    ]
