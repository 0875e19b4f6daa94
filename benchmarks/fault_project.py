"""The fault run's changes, which its seed fixes, and the verdict that each deserves."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import cycle
from typing import Any

from tests import toy
from tests.stack_github import deliver, headlines, verdicts

CASE_TIMEOUT = 4
_VERDICTS = {(False, True): "regression", (True, False): "fixed"}
_HEADLINES = {"regression": "Regression", "fixed": "Fixed", "unchanged": "No regression"}
_RECORD_VERDICTS = """
    CREATE TABLE ever_given (commit_id bigint, verdict text);
    CREATE RULE record AS ON UPDATE TO dashboard_change WHERE new.verdict != old.verdict
        DO ALSO INSERT INTO ever_given VALUES (new.head_id, new.verdict)
"""
_HOST = f"""

def compile_kernel():
    cache = pathlib.Path(os.environ["XDG_CACHE_HOME"])
    for home in cache.parents:
        while os.path.exists(f"{{home}}.held"):
            pathlib.Path(f"{{home}}.waiting").touch()
            time.sleep(0.05)
        if os.path.exists(f"{{home}}.slow"):
            time.sleep({1.25 * CASE_TIMEOUT})
    (cache / "scratch").write_bytes(bytes(65536))
    (cache / "scratch").unlink()
"""


def source(*, broken: bool = False) -> str:
    """One case needs room on its runner's disk, and waits or is slow where a file beside the home says so."""
    return f"{toy.source(f'compile_kernel(); {toy.WRONG if broken else None}')}{_HOST}"


class Route(Enum):
    MERGE = "merged on GitHub"
    PULL = "pull requests"
    CLONE = "in a clone that is read in place"


ROUTES = (Route.MERGE, Route.PULL, Route.CLONE, Route.MERGE)


@dataclass(frozen=True)
class Planned:
    route: Route
    broken: bool
    verdict: str

    @property
    def runs(self) -> int:
        return 3 if self.verdict == "regression" else 1  # it is confirmed on both sides


def endless_changes(seed: int) -> Iterator[Planned]:
    chance, is_broken = random.Random(seed), dict.fromkeys(Route, False)
    for route in cycle(ROUTES):
        before = is_broken[Route.MERGE if route is Route.PULL else route]
        is_broken[route] = after = before != (chance.random() < 0.25)
        yield Planned(route, after, _VERDICTS.get((before, after), "unchanged"))


class Project:
    """Two repositories of the toy framework: one on the stand-in for GitHub, and `clone`."""

    def __init__(self, stack: Any, github: Any, clone: Any) -> None:
        self.stack, self.github, self.clone = stack, github, clone
        self.made: dict[str, Planned] = {}
        self.webhooks: dict[str, bool] = {}
        """Whether each was acknowledged."""
        stack.query(_RECORD_VERDICTS)

    def push(self, changes: Iterable[Planned]) -> None:
        forge = self.github.forge
        for change in changes:
            files = {"toy.py": f"{source(broken=change.broken)}# {len(self.made)}\n"}
            with self.github.lock:
                if change.route is Route.PULL:
                    head = forge.open(files).head
                elif change.route is Route.MERGE:
                    head = forge.repo.commit("A merge", files)
                    forge.announce("push")
                else:
                    head = self.clone.commit("A merge", files)
            self.made[head] = change
        self.webhooks |= deliver(self.stack, self.github)

    def unjudged(self) -> list[str]:
        given = verdicts(self.stack)
        return [head for head in self.made if given.get(head, "pending") in ("pending", "not_run")]

    def mistakes(self) -> list[str]:
        return [*self._wrong_verdicts(), *self._wrong_comments(), *self._unhandled_webhooks()]

    def _wrong_verdicts(self) -> Iterator[str]:
        """Also those that were corrected later: by then a pull request has been blamed, or merged."""
        given, earlier = verdicts(self.stack), defaultdict(set)
        for head, verdict in self.stack.query(
            "SELECT sha, verdict FROM ever_given JOIN dashboard_commit ON id = commit_id"
        ):
            earlier[head].add(verdict)
        for head, change in self.made.items():
            if given.get(head) != change.verdict:
                yield f"{head[:10]} is {given.get(head)}, and deserves {change.verdict}"
            elif (had := earlier[head] - {"pending"}) != {change.verdict}:
                yield f"{head[:10]} has been {sorted(had)}, and deserves {change.verdict} alone"

    def _wrong_comments(self) -> Iterator[str]:
        for pull in self.github.forge.pulls.values():
            due = _HEADLINES[self.made[pull.head].verdict]
            if (said := headlines(self.github, pull)) != [due]:
                yield f"#{pull.number} has the comments {said}, and deserves {due}"

    def _unhandled_webhooks(self) -> Iterator[str]:
        handled = dict(self.stack.query("SELECT guid, handled_at FROM bot_delivery"))
        for guid, acknowledged in self.webhooks.items():
            if acknowledged and not handled.get(guid):
                yield f"webhook {guid} was acknowledged, and is lost"

    def summary(self) -> list[str]:
        found = verdicts(self.stack)
        given = [found.get(head) for head in self.made]
        routes = Counter(change.route.value for change in self.made.values())
        lost = list(self.webhooks.values()).count(False)
        digest = hashlib.sha256(repr(given).encode()).hexdigest()[:12]
        return [
            f"Changes: {len(given)}, {dict(routes)}",
            f"Webhooks: {len(self.webhooks)}, of which {lost} never arrived",
            f"Verdicts: {dict(Counter(given))}, digest {digest}",
        ]
