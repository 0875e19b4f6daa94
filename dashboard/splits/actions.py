"""What can be done to a stack, on its page and through the API alike."""

import hashlib

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from pydantic import TypeAdapter

from changes.split.plans import Plan, PlanError
from dashboard.access.audit import described, log, record
from dashboard.models import Change
from dashboard.on_demand.asking import have_done
from dashboard.splits import searches
from dashboard.splits.edits import Edit, StartOver
from dashboard.splits.models import Part, Proof, Split, Trace, parts_of
from dashboard.splits.steps import splitter_of
from dashboard.splits.storing import store
from dashboard.splits.tasks import search_soon, start_searches
from dashboard.splits.ticks import set_tick
from opcheck.core.errors import BadInput
from opcheck.core.verdict import Verdict

EDIT: TypeAdapter[Edit] = TypeAdapter(Edit)
EDIT_PERMISSION = "triage.triage"
NO_PLAN = "An earlier release made this split. Start over once, and it can be edited."


class StaleStack(Exception):
    def __str__(self) -> str:
        return "The stack has changed since it was read, so nothing was done. Look at it again."


def edit_stack(request: HttpRequest, change: Change, version: int, edit: Edit) -> None:
    """On the `version` that was seen, and once if sent twice.

    Raises StaleStack, BadInput, GitError or NotReady.
    """
    made = Split.objects.filter(pk=change.pk, last_edit=_digest(version, edit))
    if made.exists():
        return
    if not _as_seen(change.pk, version).exists():
        raise StaleStack
    user, log_entry = request.user, described(request, change, f"{edit}, in its split")
    have_done(
        request,
        apply_edit,
        change.pk,
        version,
        edit.model_dump_json(),
        user.pk,
        user.get_username(),
        log_entry,
    )
    if not made.exists():
        raise StaleStack


def apply_edit(change_id: int, version: int, typed: str, user_id: int, name: str, log_entry: str) -> None:
    """In a worker, since it builds the stack anew. Does nothing once the stack has changed."""
    if (split := _as_seen(change_id, version).first()) is None:
        return
    edit = EDIT.validate_json(typed)
    try:
        if isinstance(edit, StartOver):
            plan, name = None, ""
        elif not split.has_plan:
            raise BadInput(NO_PLAN)
        else:
            plan = edit.apply(Plan.from_json(split.plan))
        fields = {"edited_by": name[:200], "last_edit": _digest(version, edit), "mended": False}
        with splitter_of(split) as splitter:
            stored = store(split, splitter, splitter.build(plan) if plan else splitter.propose(), **fields)
    except PlanError as error:
        raise BadInput(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
    if stored:
        log(user_id, split.change, log_entry)
        start_searches.delay(change_id)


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


def _as_seen(change_id: int, version: int) -> QuerySet[Split]:
    return Split.objects.filter(pk=change_id, state=Split.State.DONE, version=version)


def _digest(version: int, edit: Edit) -> str:
    return hashlib.sha256(f"{version} {edit.model_dump_json()}".encode()).hexdigest()
