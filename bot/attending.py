"""Bringing a pull request, its runs, its comment and its check run up to date with each other."""

from bot import check_run, comment, heads, orders, remarks, turns
from bot.github import replies
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Conversation, Silence
from bot.pulls import store_pulls
from bot.summary import summarise
from changes.git import GitError


def attend(conversation_id: int) -> None:
    while conversation := turns.take(conversation_id):
        with turns.turn(conversation):
            _attend(conversation, GitHub(conversation.link))


def _attend(conversation: Conversation, github: GitHub) -> None:
    if conversation.refresh_asked > conversation.answered:
        try:
            _refresh(conversation, github)
        except GitError:
            _publish(conversation, github)  # the last head's verdict must not go on looking current
            raise
    _publish(conversation, github)


def _refresh(conversation: Conversation, github: GitHub) -> None:
    try:
        reply = github.get(f"pulls/{conversation.number}", replies.Pull)
    except GitHubError as error:
        if error.status != 404:
            raise
        github.identify()  # raises if it is the whole repository that cannot be seen
        conversation.update(obstacle=Silence.GONE)
        return
    github.note_name(reply.base.repo)
    [pull] = store_pulls(conversation.link.repository, [reply])
    conversation.pull = pull
    conversation.save(update_fields=["pull"])

    comments = remarks.refresh(conversation, github)
    comment.recognise(conversation, github, comments)
    heads.follow(conversation, pull, github, reply.head.repo)
    orders.note(conversation, comments)
    orders.carry_out(conversation, pull, github, comments)


def _publish(conversation: Conversation, github: GitHub) -> None:
    if conversation.pull is None or conversation.obstacle == Silence.GONE:
        conversation.update(silence=Silence.GONE)
        return
    summary = summarise(conversation, conversation.pull)
    try:
        comment.publish(conversation, github, summary)
    except GitHubError:  # a locked thread must not leave a required check running
        check_run.publish(conversation, github, summary)
        raise
    check_run.publish(conversation, github, summary)
