"""A change's outcome, kept beside its verdict."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from dashboard.exercised.outcomes import Outcome, Share, Traced, outcome_of
from dashboard.exercised.plans import Plan, kind_of
from dashboard.models import Attempt, CaseMove, Change, Check, Diff, EditedCode
from dashboard.models.packed_reports import Index
from opcheck.core import report_json
from opcheck.core.verdict import Move, Verdict
from opcheck.registry.edited_kernels import EditedKernel

KERNELS = TypeAdapter(dict[str, list[EditedKernel]])
_EFFECTS = {Move.MUTED, Move.NEWLY_SUPPORTED, Move.MORE_PRECISE, Move.RESULTS_CHANGED}


def update(change: Change) -> Outcome | None:
    """None where no runner was told what to watch for."""
    if (edited := EditedCode.objects.filter(change=change).defer("outcome").first()) is None:
        return None
    plan = Plan.model_validate(edited.plan)
    checks = (
        list(change.checks.filter(inferred_from=0).exclude(setup__backend="").select_related("setup"))
        if plan.pieces
        else []
    )
    regressed = CaseMove.objects.filter(found_by__in=checks, move=Move.REGRESSED)
    outcome = outcome_of(
        plan,
        KERNELS.validate_python(edited.kernels or {}),
        [run for check in checks for run in _traced(check, plan.watch.digest)],
        {id.partition("/")[0] for id in regressed.values_list("case_id", flat=True)},
        had_effect=change.verdict in (Verdict.REGRESSION, Verdict.FIXED)
        or any(_EFFECTS.intersection(check.counts) for check in checks),
    )
    edited.outcome = outcome.model_dump(mode="json", exclude_defaults=True)
    edited.save(update_fields=["outcome"])
    return outcome


def exercised(change: Change) -> Outcome:
    stored = EditedCode.objects.filter(change=change).values_list("outcome", flat=True).first()
    if stored is not None:
        return Outcome.model_validate(stored)
    files = Diff.objects.filter(change=change).values_list("files", flat=True).first()
    edits_source = files is None or any(
        kind_of(file["path"], submodule=file.get("submodule", False)) for file in files
    )
    return Outcome(share=Share.UNKNOWN if edits_source else None)


def _traced(check: Check, watch: str) -> Iterator[Traced]:
    if check.head_id is None:
        return
    recipe = check.setup.recipe
    own = check.runs.filter(traces=check.change_id).values_list("result", flat=True)
    stored = Attempt.objects.filter(pk__in=[check.head_id, *own], packed_index__isnull=False)
    for index in (
        Index.unpack(bytes(each)) for each in stored.values_list("packed_index", flat=True) if each
    ):
        if (trace := report_json.loads(index.about).trace) and trace.watch == watch:
            is_whole = {op for op, _ in index.ops} <= set(trace.ops)
            yield Traced(
                check.variant, "onednn" if recipe.mode == "onednn" else recipe.backend, trace, is_whole
            )
