"""What can be done to a stack, on its page and through the API alike."""

import hashlib

from django.db import transaction
from django.http import HttpRequest

from changes.split.plans import Plan, PlanError
from dashboard.access.audit import record
from dashboard.models import Change
from dashboard.splits import searches
from dashboard.splits.edits import Edit, StartOver
from dashboard.splits.models import Part, Proof, Split, Trace, parts_of
from dashboard.splits.steps import splitter_of
from dashboard.splits.storing import store
from dashboard.splits.tasks import search_soon, start_searches
from dashboard.splits.ticks import set_tick
from opcheck.core.errors import BadInput
from opcheck.core.verdict import Verdict

EDIT_PERMISSION = "triage.triage"
NO_PLAN = "An earlier release made this split. Start over once, and it can be edited."


class StaleStack(Exception):
    def __str__(self) -> str:
        return "The stack has changed since it was read, so nothing was done. Look at it again."


def edit_stack(request: HttpRequest, change: Change, version: int, edit: Edit) -> None:
    """On the `version` that was seen, and once if sent twice. Raises StaleStack, BadInput, GitError."""
    name = request.user.get_username()
    digest = hashlib.sha256(f"{version} {edit.model_dump_json()}".encode()).hexdigest()
    made_already = Split.objects.filter(pk=change.pk, last_edit=digest)
    if made_already.exists():
        return
    split = _as_seen(change, version)
    try:
        if isinstance(edit, StartOver):
            plan, name = None, ""
        elif not split.has_plan:
            raise BadInput(NO_PLAN)
        else:
            plan = edit.apply(Plan.from_json(split.plan))
        with splitter_of(split) as splitter:
            made = splitter.build(plan) if plan else splitter.propose()
            stored = store(split, splitter, made, edited_by=name[:200], last_edit=digest, mended=False)
    except PlanError as error:
        raise BadInput(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
    if stored:
        record(request, change, f"{edit}, in its split")
        start_searches.delay(change.pk)
    elif not made_already.exists():
        raise StaleStack


def tick_part(request: HttpRequest, change: Change, key: str, *, ticked: bool) -> Part:
    """By its key, so that it is the diff that was read, wherever that stands now. Raises StaleStack."""
    part = next((each for each in parts_of(change).defer("patch", "diff") if each.key == key), None)
    if part is None:
        raise StaleStack
    set_tick(change, part, request.user, ticked=ticked)
    return part


@transaction.atomic
def search_steps(request: HttpRequest, change: Change, kind: searches.Kind) -> bool:
    """False if it is under way. Raises BadInput.

    A stranger's change that nobody has allowed to run has no checks, and so gets no run from here either.
    """
    if kind is Trace and change.verdict != Verdict.REGRESSION:
        raise BadInput("The change has no regression to trace.")
    if not change.given_to_runners:
        raise BadInput("Runners have not judged the change. Run it first.")
    if kind is Proof and not change.repository.config.split.most_steps:
        raise BadInput("The repository's settings turn proving off.")
    if begun := search_soon(change, [kind], request.user.get_username()):
        record(request, change, "Prove its parts" if kind is Proof else "Trace its regression")
    return begun


@transaction.atomic
def cancel_searches(request: HttpRequest, change: Change) -> bool:
    if stopped := searches.stop(change, request.user.get_username()):
        record(request, change, "Cancel the runs of its steps")
    return stopped


def _as_seen(change: Change, version: int) -> Split:
    split = Split.objects.filter(pk=change.pk, state=Split.State.DONE).first()
    if split is None or split.version != version:
        raise StaleStack
    split.change = change
    return split
