"""What a reading rests on besides its commits, and so when it is out of date."""

import hashlib
import json
from dataclasses import dataclass

from changes.history import Kind
from dashboard.models import Change
from dashboard.splits.models import Split
from dashboard.triage.models import Reading


@dataclass(frozen=True)
class Basis:
    title: str
    description: str | None
    """None where it is unknown, or no rule that is on reads it."""
    found_with: str
    routed_with: str

    def holds_for(self, reading: Reading) -> bool:
        return (reading.found_with, reading.routed_with) == (self.found_with, self.routed_with)


def basis_of(change: Change) -> Basis:
    config = change.repository.config.triage
    pull = change.pull_request
    title = pull.title if pull else change.title
    description = pull.body if pull and pull.head_sha and "unfilled-template" in config.rules_on else None
    split = Split.objects.filter(pk=change.pk, state=Split.State.DONE).values_list(
        "under_files", "under_lines", "version"
    )
    # A step that a rebase merged may be read before its pull request, and so its findings' keys, are known.
    rebased = pull and pull.merge_sha and change.kind == Kind.PUSH and change.pk != pull.current_id
    late = [change.pull_request_id] if rebased else []
    return Basis(
        title,
        description,
        _digest(config.rules_on, description, *late),
        _digest(title, config.areas, split.first()),
    )


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
