"""Carrying out slash commands once, and saying so once."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction

from bot.commands import COMMANDS
from bot.commands.command import Call, Command, Outcome
from bot.conversations import locking
from bot.github import replies
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Conversation, Order
from bot.publishing.wording import render
from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository


def note(conversation: Conversation, comments: Sequence[replies.Comment]) -> None:
    """An edited comment gives no order: others with write access can edit it, under its author's name."""
    from bot.commands.parsing import parse  # the Markdown parser is of no use to other commands

    linked_at = conversation.link.linked_at.replace(microsecond=0)
    Order.objects.bulk_create(
        (
            Order(
                conversation=conversation,
                key=f"comment {each.id}",
                comment_id=each.id,
                author=each.user.login,
                words=words,
                given_at=each.created_at,
            )
            for each in comments
            if linked_at <= each.created_at == each.updated_at and (words := parse(each.body))
        ),
        ignore_conflicts=True,
    )


def carry_out(
    conversation: Conversation, pull: PullRequest, github: GitHub, comments: Sequence[replies.Comment]
) -> None:
    change = pull.current if pull.state == PullRequest.State.OPEN else None
    for order in conversation.orders.filter(acknowledged=False):
        if not order.outcome:
            _perform(Call(order, change), github)
        if conversation.link.live and order.comment_id in {each.id for each in comments}:
            _acknowledge(order, github, comments)
        order.acknowledged = True
        order.save(update_fields=["acknowledged"])


def _perform(call: Call, github: GitHub) -> None:
    order = call.order
    command = _command_of(order)
    if command is None or len(call.arguments) > command.most_arguments:
        order.outcome = Outcome.TYPO
    elif not command.for_anyone and (github.is_the_app(order.author) or not github.may_run(order.author)):
        order.outcome = Outcome.REFUSED
    elif command.talks_to_github:
        order.outcome = command.perform(replace(call, github=github))
    with transaction.atomic():
        lock_repository(order.conversation.link.repository_id)
        locking.renew(order.conversation)
        if command and not order.outcome:
            order.outcome = command.perform(call)
        order.save(update_fields=["outcome"])


def _command_of(order: Order) -> Command | None:
    return COMMANDS.get(" ".join(order.words[:2])) or COMMANDS.get(order.words[0])


def _acknowledge(order: Order, github: GitHub, comments: Sequence[replies.Comment]) -> None:
    conversation = order.conversation
    reaction = "+1" if order.outcome in (Outcome.DONE, Outcome.HELP, Outcome.PUBLISHED) else "confused"
    # Once for each person and kind of answer, or anyone could make the bot flood a thread.
    earlier = conversation.orders.filter(author=order.author, outcome=order.outcome, acknowledged=True)
    if _anyone_can_cause(order) and earlier.exists():
        return
    marker = f"<!-- opwatch answer {order.comment_id} -->"
    try:
        github.write("POST", f"issues/comments/{order.comment_id}/reactions", {"content": reaction})
        answered = any(each.body.endswith(marker) and each.user.login == github.login for each in comments)
        if order.outcome != Outcome.DONE and not answered:
            locking.renew(conversation)
            answer = render(conversation.link, "answer.md", {"order": order, "pull": conversation.pull})
            github.write("POST", f"issues/{conversation.number}/comments", {"body": f"{answer} {marker}"})
    except GitHubError as error:
        if error.status not in (403, 404):  # a locked thread or a deleted comment must not hold up the rest
            raise


def _anyone_can_cause(order: Order) -> bool:
    """An answer that it takes no write access to get."""
    if order.outcome in (Outcome.TYPO, Outcome.REFUSED):
        return True
    took_effect = order.outcome in (Outcome.DONE, Outcome.PUBLISHED, Outcome.NOT_PUBLISHED)
    return not took_effect and COMMANDS[order.words[0]].for_anyone
