"""The change that a workflow's event stands for, and having it in a shallow checkout."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from changes.git import Git, GitError
from opcheck.core.errors import BadInput

_DEPTHS = (2, 100, 2000)
_CURE = "set `fetch-depth: 0` for actions/checkout"


@dataclass(frozen=True)
class Event:
    head: str
    base: str = ""
    """Empty for the head's first parent."""
    from_fork: bool = False

    @classmethod
    def read(cls, name: str, sha: str, payload: Mapping[str, Any]) -> "Event":
        match name:
            case "pull_request":
                head, base = (payload["pull_request"][side] for side in ("head", "base"))
                # A fork that has been deleted is null.
                from_fork = (head["repo"] or {}).get("id") != base["repo"]["id"]
                # The workflow's commit is GitHub's trial merge, and `base.sha` may be older than its parent.
                return cls(sha, base["sha"] if sha == head["sha"] else "", from_fork)
            case "merge_group":
                return cls(payload[name]["head_sha"], payload[name]["base_sha"])
            case "push":
                return cls(sha, payload["before"] if payload["before"].strip("0") else "")
        # Other events, such as pull_request_target, would run a stranger's code beside secrets.
        raise BadInput(f"the action runs on pull_request, merge_group and push, and never on {name}")

    def fetch_base(self, git: Git) -> str:
        """Its sha, once the checkout has both commits and the history between them."""
        for depth in _DEPTHS:
            if base := self._base_in(git):
                return base
            deepen = [f"--depth={depth}"] if git.shallow_boundary() else []
            try:
                git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *deepen, "--", "origin",
                    *filter(None, (self.head, self.base)), online=True)  # fmt: skip
            except GitError as error:
                raise BadInput(
                    f"the checkout lacks the base, and fetching failed ({error}): {_CURE}"
                ) from None
        if base := self._base_in(git):
            return base
        raise BadInput(f"no commit was found that the change and its base share: {_CURE}")

    def _base_in(self, git: Git) -> str | None:
        base = git.resolve(self.base or f"{self.head}^")
        return base if base and git.merge_base(base, self.head) else None
