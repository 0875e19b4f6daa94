"""A `.mailmap` file, and the people whose signatures it joins."""

import re
from collections import defaultdict

from changes.commits import Person
from changes.git import Git
from changes.routing.owners import first_file_at
from changes.routing.people import Identity

_ENTRY = re.compile(r"(?!#)([^<]*)<([^>]+)>(?:([^<]*)<([^>]*)>)?")


def mailmap_at(git: Git, commit: str) -> list[Identity]:
    return identities_in(first_file_at(git, commit, [".mailmap"]))


def identities_in(source: str) -> list[Identity]:
    """One for each line. A line that gives no proper name has an empty one."""
    entries = [
        [each.strip() for each in found.groups("")]
        for found in map(_ENTRY.match, source.split("\n"))
        if found
    ]
    claims = defaultdict(set)
    for _, email, _, former_email in entries:
        claims[former_email.casefold()].add(email.casefold())
    identities = []
    for name, email, former_name, former_email in entries:
        # Only the name tells apart those who shared an address.
        shared = former_name and len(claims[former_email.casefold()]) > 1
        proper = Identity.of(Person(name, email))
        former = Identity.of(Person(former_name, "") if shared else Person("", former_email))
        # Someone who once committed as root is not a bot for that.
        joined = proper.aliases if former.is_bot else proper.aliases | former.aliases
        identities.append(Identity(name, proper.login or former.login, joined))
    return identities
