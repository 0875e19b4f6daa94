"""The forms on a split's pages."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from changes.git import GitError
from dashboard.actions import PERMISSION
from dashboard.on_demand.asking import NotReady
from dashboard.splits import actions
from dashboard.splits.edits import LARGEST_PLAN, Edit
from dashboard.splits.models import Proof, Trace, parts_of
from dashboard.splits.searches import Kind
from dashboard.splits.views import visible_change
from opcheck.core.errors import BadInput

_SEARCHES: dict[str, Kind] = {"prove": Proof, "trace": Trace}


@require_POST
@permission_required(actions.EDIT_PERMISSION, raise_exception=True)
def edit(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    change = visible_change(request, name, pk)
    try:
        wanted = _typed_edit(request)
        actions.edit_stack(request, change, _version(request), wanted)
    except (BadInput, actions.StaleStack) as error:
        messages.warning(request, str(error))
    except NotReady as waiting:
        messages.warning(request, f"The edit has not been made yet. {waiting}")
    except GitError:
        messages.warning(request, "The repository's source cannot be read at present, so nothing was done.")
    else:
        messages.success(request, f"{wanted}.")
    return redirect("split", name, pk)


@require_POST
@login_required
def tick(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    """The form says which way, so sending it twice does not undo it."""
    change, then = visible_change(request, name, pk), request.POST.get("then")
    if not (key := request.POST.get("key")):
        raise Http404
    try:
        number = actions.tick_part(request, change, key, ticked=request.POST.get("ticked") == "yes").number
    except actions.StaleStack as error:
        messages.warning(request, str(error))
        return redirect("split", name, pk)
    if then == "stay":
        return redirect("split_part", name, pk, number)
    if then == "next" and parts_of(change).filter(number=number + 1).exists():
        return redirect("split_part", name, pk, number + 1)
    return redirect(reverse("split", args=[name, pk], fragment=None if then else f"part-{number}"))


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def run_steps(request: HttpRequest, name: str, pk: int, action: str) -> HttpResponse:
    change = visible_change(request, name, pk)
    if action not in ("cancel", *_SEARCHES):
        raise Http404
    try:
        if action == "cancel":
            actions.cancel_searches(request, change)
        else:
            actions.search_steps(request, change, _SEARCHES[action])
    except BadInput as error:
        messages.warning(request, str(error))
    return redirect("split", name, pk)


def _version(request: HttpRequest) -> int:
    typed = request.POST.get("version", "")
    if not (typed.isascii() and typed.isdigit() and len(typed) < 10):
        raise actions.StaleStack
    return int(typed)


def _typed_edit(request: HttpRequest) -> Edit:
    typed = {key: value for key, value in request.POST.dict().items() if value}
    if upload := request.FILES.get("plan"):
        if (upload.size or 0) > LARGEST_PLAN:
            raise BadInput(f"The plan file is larger than {LARGEST_PLAN >> 20} MiB.")
        try:
            typed["text"] = upload.read().decode()
        except UnicodeDecodeError:
            raise BadInput("The plan file is not UTF-8 text.") from None
    try:
        return actions.EDIT.validate_python(typed)
    except ValidationError as error:
        mistake = error.errors()[0]
        raise BadInput(
            f"Nothing was done. {': '.join([*map(str, mistake['loc'][1:]), mistake['msg']])}."
        ) from None
