"""What proofs and traces have found, in the form that the pages, the API and the comment show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from dashboard.models import CaseMove, Change
from dashboard.splits.models import Part, Proof, Split, Trace, parts_of
from opcheck.core.verdict import Move, Verdict


class StepState(StrEnum):
    """Of a part: how the framework does with all parts up to it."""

    PROVEN = "proven"
    REGRESSES = "regresses"
    """Only in cases that the whole change makes worse, which no other order could mend."""
    FAILS = "fails"
    UNKNOWN = "unknown"
    PENDING = "pending"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Outcome:
    state: StepState = StepState.NOT_RUN
    why: str = ""
    run: int | None = None


def outcome_of(part: Part, proof: Proof | None) -> Outcome:
    """It goes by the tree, so an edit keeps the outcomes of the steps that it leaves as they were."""
    if proof is None or (found := proof.found.get(part.tree)) is None:
        return Outcome()
    if found["state"] == StepState.PENDING and proof.state != Proof.State.PENDING:
        return Outcome()
    return Outcome(StepState(found["state"]), found["why"], found["run"])


def proof_of(split: Split) -> Proof | None:
    return getattr(split, "proof", None)


def trace_of(split: Split) -> Trace | None:
    return getattr(split, "trace", None)


def count_proven(parts: Iterable[Part], proof: Proof | None) -> int:
    return sum(outcome_of(part, proof).state is StepState.PROVEN for part in parts)


@dataclass(frozen=True)
class Culprit:
    """There are several parts where the steps between them could not tell."""

    parts: Sequence[Part]
    total: int
    cases: Sequence[str]
    """None where the framework stops importing."""

    @property
    def first(self) -> Part:
        return self.parts[0]

    @property
    def last(self) -> Part:
        return self.parts[-1]

    @property
    def is_exact(self) -> bool:
        return len(self.parts) == 1

    @property
    def ops(self) -> list[str]:
        return sorted({case.partition("/")[0] for case in self.cases})

    @property
    def pull_requests(self) -> list[int]:
        """The bundled ones."""
        return [part.pull_request for part in self.parts if part.pull_request]

    @property
    def pull_request_names(self) -> list[str]:
        return [f"#{number}" for number in self.pull_requests]


def culprits_of(change: Change) -> list[Culprit]:
    """Only for cases that are still blamed on the change: a mute or a rerun may have cleared some."""
    if change.verdict != Verdict.REGRESSION:
        return []
    found = Trace.objects.filter(pk=change.pk).values_list("found", flat=True).first()
    if not (found and (parts := list(parts_of(change).defer("patch", "diff")))):
        return []
    moves = CaseMove.objects.filter(found_by__change=change, move=Move.REGRESSED)
    traced = [case for each in found for case in each["cases"]]
    blamed = set(moves.filter(case_id__in=traced).values_list("case_id", flat=True))
    by_span: dict[tuple[int, int], list[str]] = {}
    for each in found:
        if (cases := [case for case in each["cases"] if case in blamed]) or not each["cases"]:
            by_span.setdefault((each["first"], each["last"]), []).extend(cases)
    return [
        Culprit(parts[first - 1 : last], len(parts), cases)
        for (first, last), cases in sorted(by_span.items())
    ]
