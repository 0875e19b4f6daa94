"""Telling whether two signatures are one person's, and whether they are a person's at all."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from changes.commits import Person

_NOREPLY = re.compile(r"(?:\d+\+)?([^@+]+)@users\.noreply\.[\w.-]+", re.IGNORECASE)
_BOT = re.compile(
    r"(?i:\[bot\]|(^|[\W_])(ro)?bot$|^(actions?|github-actions|no-?reply|ci|jenkins|root)$"
    r"|(merge|update|build|ci|test|lint|release|depend[a]?|renovate)bot$)|[a-z]Bot$"
)


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    login: str
    """On GitHub, where an address or CODEOWNERS gives it away. A team's has a slash."""
    aliases: frozenset[str]
    """In lower case. Two identities that share one are the same person's."""

    @classmethod
    def of(cls, person: Person) -> "Identity":
        login = found[1] if (found := _NOREPLY.fullmatch(person.email)) else ""
        return cls(person.name or login or person.email, login, aliases((person.name, person.email, login)))

    @classmethod
    def of_owner(cls, owner: str) -> "Identity":
        if owner.startswith("@"):
            return cls(owner[1:], owner[1:], aliases([owner[1:]]))
        return cls.of(Person("", owner))

    @property
    def is_bot(self) -> bool:
        return any(_BOT.search(name.partition("@")[0]) for name in (self.name, *self.aliases))


def aliases(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.strip().casefold() for name in names) - {""}


def unify(identities: Iterable[Identity]) -> dict[str, Identity]:
    """One identity for each person, by every alias. The name that comes first is kept."""
    ranks: dict[str, int] = {}
    known: dict[str, Identity] = {}
    for each in dict.fromkeys(identities):
        ranks.setdefault(each.name, len(ranks))
        same = {each, *(known[alias] for alias in each.aliases if alias in known)}
        ordered = sorted(same, key=lambda one: (ranks[one.name], one.login))
        login = next((one.login for one in ordered if one.login), "")
        whole = Identity(ordered[0].name, login, frozenset[str]().union(*(one.aliases for one in same)))
        known |= dict.fromkeys(whole.aliases, whole)
    return known
