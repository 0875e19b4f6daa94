"""Acting on a stored webhook. It is taken as a hint of where to look, and never as the state of things."""

import logging
import zlib
from datetime import timedelta
from urllib.parse import parse_qs

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import ValidationError

from bot.conversations.scheduling import poke
from bot.github import replies
from bot.manifest import CHECK_NAME
from bot.models import Delivery, Link, Order
from bot.sync import ci, ci_schedule, merge_queue
from dashboard import tasks as dashboard_tasks
from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository

_BURST = timedelta(seconds=1)

logger = logging.getLogger(__name__)


class Numbered(replies.Reply, frozen=True):
    number: replies.Number
    pull_request: object = None
    """Set on an issue that is a pull request."""


class Checked(replies.Reply, frozen=True):
    head_sha: replies.Sha
    name: replies.Text = ""
    conclusion: replies.Text = ""


class Commented(replies.Reply, frozen=True):
    body: replies.Text = ""


class Queued(replies.Reply, frozen=True):
    head_sha: replies.Sha
    head_ref: replies.Text


class Payload(replies.Reply, frozen=True):
    action: str = ""
    repository: replies.Repo | None = None
    sender: replies.User = replies.Account()
    pull_request: Numbered | None = None
    issue: Numbered | None = None
    comment: Commented | None = None
    merge_group: Queued | None = None
    check_run: Checked | None = None
    check_suite: Checked | None = None
    sha: replies.ShaOrNone = ""
    context: replies.Text = ""
    state: replies.Text = ""
    """With `sha` and `context`, of a commit status."""


def handle(delivery_id: int) -> None:
    """In no transaction, for which the next webhook would wait. Acting twice does no harm."""
    unhandled = Delivery.objects.filter(pk=delivery_id, handled_at=None)
    if delivery := unhandled.first():
        unhandled.update(outcome=_act_on(delivery).replace("\0", ""), handled_at=timezone.now())


def handle_from(first_id: int) -> None:
    """And all later ones, even those that arrive meanwhile."""
    unhandled = Delivery.objects.filter(handled_at=None).order_by("pk").values_list("pk", flat=True)
    while (delivery_id := unhandled.filter(pk__gte=first_id).first()) is not None:
        try:
            handle(delivery_id)
        except Exception:  # it must not hold up the others
            logger.exception("Delivery %s could not be handled", delivery_id)
        first_id = delivery_id + 1


def is_in_a_burst(delivery: Delivery) -> bool:
    """Whoever handles an earlier one will go on to this one, which so needs no message of its own."""
    just_before = Delivery.objects.filter(pk__lt=delivery.pk, received_at__gt=timezone.now() - _BURST)
    return just_before.filter(handled_at=None).exists()


def _act_on(delivery: Delivery) -> str:
    body = zlib.decompress(delivery.packed_body).decode(errors="replace")
    try:
        payload = Payload.model_validate_json(
            parse_qs(body).get("payload", [""])[0] if delivery.form_encoded else body
        )
    except ValidationError as error:
        return f"Unreadable: {error.errors()[0]['msg']}"
    if (repo := payload.repository) is None:
        return "Ignored: it concerns no repository."
    named = Q(github_id=repo.id) | Q(github_id=None, full_name__iexact=repo.full_name)
    link = Link.objects.filter(named).select_related("repository").first()
    if link is None:
        return f"Ignored: {repo.full_name} is not linked."

    if delivery.event == "push":
        transaction.on_commit(lambda: dashboard_tasks.fetch.delay(link.repository_id), robust=True)
        return "Fetching the branches."
    if queued := payload.merge_group:
        is_gone = payload.action == "destroyed"
        if merge_queue.note(link, queued.head_ref.removeprefix("refs/heads/"), queued.head_sha, gone=is_gone):
            return "It has left the merge queue." if is_gone else "Running the merge queue's commit."
        return "Ignored: its branch is not named as a merge queue's are."
    if (checked := payload.check_run or payload.check_suite) and payload.action == "rerequested":
        return _rerun(delivery, link, checked.head_sha, payload.sender.login)
    if checked:  # a suite's own end may be that of Opwatch's check, and adds nothing to its runs' events
        return _note_check(
            link, checked.head_sha, checked.name, checked.conclusion if payload.check_run else "success"
        )
    if delivery.event == "status":
        return _note_check(link, payload.sha, payload.context, payload.state)
    issue = payload.issue if payload.issue and payload.issue.pull_request else None
    if issue and payload.action != "deleted" and _is_ours(link, issue.number, payload.comment):
        return "Ignored: that is Opwatch's own comment."
    if about := payload.pull_request or issue:
        poke(link, about.number, refresh=True)
        return f"Looking at #{about.number}."
    return "Ignored: it concerns no pull request."


def _is_ours(link: Link, number: int, comment: Commented | None) -> bool:
    return bool(
        comment and comment.body and link.conversations.filter(number=number, text=comment.body).exists()
    )


def _note_check(link: Link, sha: str, name: str, state: str) -> str:
    if name == CHECK_NAME:
        return "Ignored: that is Opwatch's own check."
    if ci_schedule.note_event(link, sha, ci.result_of(state)):
        return "Reading the checks."
    return "Ignored: that commit is no open pull request's head."


@transaction.atomic
def _rerun(delivery: Delivery, link: Link, sha: str, sender: str) -> str:
    lock_repository(link.repository_id)
    # By the head, since the payload lists no pull request that comes from a fork.
    pulls = link.repository.pull_requests.filter(state=PullRequest.State.OPEN, head_sha=sha)
    for pull in pulls:
        Order.objects.get_or_create(
            conversation=poke(link, pull.number, refresh=True),
            key=f"delivery {delivery.guid}",
            defaults={"author": sender, "words": ["run", sha], "given_at": delivery.received_at},
        )
    return "Rerunning." if pulls else "Ignored: that commit is no open pull request's head."
