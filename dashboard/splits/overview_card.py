"""What the overview says of splits. It asks for none: a change is split when somebody opens it."""

from dataclasses import dataclass

from django.db.models import F, Q

from dashboard.insights.queries.overview import recent_placements, whose_change
from dashboard.models import Branch, Change, PullRequest
from dashboard.splits.asking import limits_of
from dashboard.splits.models import Part, Split, parts_of
from dashboard.splits.outcomes import Culprit, StepState, culprits_of, outcome_of, proof_of

ROWS = 2


@dataclass(frozen=True)
class SplitCard:
    open: int
    merged: int
    """Of the branch's recent changes."""
    changes: list[Change]
    """Open pull requests first, and of each kind the latest first."""
    parts: list[tuple[Part, StepState]]
    """Of the first of them, as are the culprits."""
    culprits: list[Culprit]

    @property
    def blamed(self) -> set[int]:
        """Their numbers. A proof runs only some cases, so a proven part may be among them."""
        return {part.number for each in self.culprits for part in each.parts}

    @property
    def proven(self) -> int:
        return sum(state is StepState.PROVEN for _, state in self.parts)


def split_card(branch: Branch) -> SplitCard:
    repository = branch.repository
    limits = limits_of(repository)
    huge = Change.objects.filter(Q(file_count__gte=limits.files) | Q(added__gte=limits.added_lines))
    pulls = whose_change(repository.pull_requests.filter(state=PullRequest.State.OPEN), "current", huge)
    proposed = list(pulls.order_by(F("updated_at").desc(nulls_last=True)).values_list("current", flat=True))
    placed = whose_change(recent_placements(branch).filter(position__gt=0), "change", huge)
    merged = list(placed.order_by("-position").values_list("change", flat=True))
    shown = list(dict.fromkeys(proposed + merged))[:ROWS]
    stored = repository.changes.select_related("head", "pull_request", "split__proof")
    by_id = stored.defer("pull_request__body", "split__plan", "split__plan_file").in_bulk(shown)
    changes = [by_id[pk] for pk in shown]
    split: Split | None = getattr(changes[0], "split", None) if changes else None
    if split is None:
        return SplitCard(len(proposed), len(merged), changes, [], [])
    parts = parts_of(changes[0]).only("split", "number", "title", "tree")
    states = [(part, outcome_of(part, proof_of(split)).state) for part in parts]
    return SplitCard(len(proposed), len(merged), changes, states, culprits_of(changes[0]))
