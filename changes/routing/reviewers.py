"""Who might review some files: those who own them, and those who worked on them lately."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from changes.commits import Person
from changes.git import Git, text
from changes.routing.mailmap import mailmap_at
from changes.routing.owners import Owners, owners_at
from changes.routing.people import Identity, unify
from changes.split.past import Past, read_steps

DEPTH = 2000
"""How many changes before the base count as recent."""
MOST_OWNERS = 5
MOST_OTHERS = 3
_CHANGES_PER_PATH = 20
_HALF_LIFE = 500
_FOLDER_WEIGHT = 0.25
_FEWEST_IN_FOLDER = 2


@dataclass(frozen=True, slots=True)
class Reviewer:
    name: str
    login: str
    """Without the @. Empty where it is not known; a team's has a slash."""
    owns: int
    """How many of the files CODEOWNERS gives them."""
    changes: int
    """How many recent changes of theirs touched these files or, for a new file, its folder."""


@dataclass(frozen=True)
class Roster:
    """What is known at a change's base."""

    owners: Owners
    past: Past
    signatures: Sequence[Person]
    """Newest first."""
    mailmap: Sequence[Identity] = ()

    @classmethod
    def read(cls, git: Git, base: str, cache: Path | None) -> "Roster":
        signed = git(
            "rev-list", "--first-parent", f"--max-count={DEPTH}", "--no-commit-header", "--encoding=UTF-8",
            "--format=%an%x00%ae", base, "--",
        )  # fmt: skip
        people = [Person(*line.split("\0")) for line in dict.fromkeys(text(signed).split("\n")) if line]
        past = Past.of(read_steps(git, base, cache, DEPTH))
        return cls(owners_at(git, base), past, people, mailmap_at(git, base))

    def suggest(
        self, groups: Sequence[Collection[str]], authors: Collection[str]
    ) -> list[tuple[Reviewer, ...]]:
        """For each group of paths: owners first, and then others. `authors` are aliases to leave out."""
        owned = {path: self.owners.of(path) for paths in groups for path in paths}
        owners = {owner: Identity.of_owner(owner) for named in owned.values() for owner in named}
        known = [*self.mailmap, *map(Identity.of, self.signatures), *owners.values()]
        people = unify(sorted(known, key=lambda each: not each.name))
        eligible = {
            alias: person
            for alias, person in people.items()
            if person.aliases.isdisjoint(authors) and not person.is_bot
        }
        suggestions = []
        for paths in groups:
            named = ({eligible.get(min(owners[owner].aliases)) for owner in owned[path]} for path in paths)
            owning = Counter(person for persons in named for person in persons if person)
            suggestions.append(self._ranked(paths, owning, eligible))
        return suggestions

    def _ranked(
        self, paths: Iterable[str], owning: Counter[Identity], eligible: dict[str, Identity]
    ) -> tuple[Reviewer, ...]:
        scores: dict[Identity, float] = defaultdict(float)
        steps: dict[Identity, set[int]] = defaultdict(set)
        familiar = set()
        for key in sorted({self._key(path) for path in paths}):
            nearby = key.endswith("/")
            for position in self.past.latest(key, _CHANGES_PER_PATH):
                step = self.past.steps[position]
                if person := eligible.get(step.author.casefold()):
                    # A change of many files teaches its author little about any one of them.
                    weight = 0.5 ** ((self.past.end - position) / _HALF_LIFE) / len(step.paths) ** 0.5
                    scores[person] += weight * (_FOLDER_WEIGHT if nearby else 1)
                    steps[person].add(position)
                    if not nearby or len(steps[person]) >= _FEWEST_IN_FOLDER:
                        familiar.add(person)

        def best(people: Iterable[Identity], most: int) -> list[Identity]:
            return sorted(people, key=lambda each: (-owning[each], -scores[each], each.name))[:most]

        chosen = best(owning, MOST_OWNERS) + best(familiar - owning.keys(), MOST_OTHERS)
        return tuple(Reviewer(each.name, each.login, owning[each], len(steps[each])) for each in chosen)

    def _key(self, path: str) -> str:
        """A file with no recent past is judged by its folder's."""
        return path if path in self.past.positions else path.rpartition("/")[0] + "/"
