"""Bringing a pull request, its runs, its comment and its check run up to date with each other."""

from bot.commands import execution
from bot.conversations import locking, merge_groups
from bot.github import replies
from bot.github.client import GitHub
from bot.github.errors import GitHubError, Paused
from bot.models import Conversation, Silence
from bot.publishing import check_run, comment, labelling
from bot.publishing.summary import summarise
from bot.sync import ci, ci_schedule, discussion, heads, triage_input
from bot.sync.pulls import store_pulls
from changes.git import GitError
from dashboard.judging.backlog import work_through
from dashboard.models import PullRequest


def attend(conversation_id: int) -> None:
    while conversation := locking.take(conversation_id):
        with locking.turn(conversation):
            _attend(conversation, GitHub(conversation.link))


def _attend(conversation: Conversation, github: GitHub) -> None:
    """A merge queue comes first, once the pull request is known. Trouble in one does not stop the other."""
    steps = [_attend_to_the_queue, _attend_to_the_pull]
    work_through(steps if conversation.pull else reversed(steps), lambda step: step(conversation, github))


def _attend_to_the_queue(conversation: Conversation, github: GitHub) -> None:
    if conversation.pull:
        merge_groups.attend(conversation, conversation.pull, github)


def _attend_to_the_pull(conversation: Conversation, github: GitHub) -> None:
    if conversation.refresh_asked > conversation.answered:
        try:
            _refresh(conversation, github)
        except GitError:
            _publish(conversation, github)  # the last head's verdict must not go on looking current
            raise
    if max(conversation.refresh_asked, conversation.checks_asked) > conversation.answered:
        _read_checks(conversation, github)
    _publish(conversation, github)


def _refresh(conversation: Conversation, github: GitHub) -> None:
    try:
        reply = github.get(f"pulls/{conversation.number}", replies.Pull)
    except GitHubError as error:
        if error.status != 404:
            raise
        github.identify()  # raises if it is the whole repository that cannot be seen
        conversation.update(obstacle=Silence.GONE)
        gone = conversation.link.repository.pull_requests.filter(number=conversation.number)
        # Or it would stay in the inbox for good.
        gone.filter(state=PullRequest.State.OPEN).update(state=PullRequest.State.CLOSED)
        return
    github.note_name(reply.base.repo)
    [pull] = store_pulls(conversation.link.repository, [reply])
    conversation.update(pull_id=pull.pk)
    conversation.pull = pull

    comments = discussion.refresh(conversation, github)
    comment.recognise(conversation, github, comments)
    heads.follow(conversation, pull, github, reply.head.repo)
    triage_input.listen(conversation, pull, github, reply)
    execution.note(conversation, comments)
    execution.carry_out(conversation, pull, github, comments)


def _read_checks(conversation: Conversation, github: GitHub) -> None:
    if conversation.pull is None or conversation.obstacle == Silence.GONE:
        return
    try:
        if ci_schedule.reads_now(conversation, conversation.pull):
            ci.refresh(conversation, conversation.pull, github)
    except GitHubError as error:
        if not isinstance(error, Paused):
            _publish(conversation, github)  # the verdict does not wait for others' checks
        raise


def _publish(conversation: Conversation, github: GitHub) -> None:
    if conversation.pull is None or conversation.obstacle == Silence.GONE:
        conversation.update(silence=Silence.GONE)
        return
    summary = summarise(conversation, conversation.pull)
    triage_input.file(summary)
    try:
        comment.publish(conversation, github, summary)
    except GitHubError:  # a locked thread must not leave a required check running
        check_run.publish(conversation, github, summary)
        raise
    check_run.publish(conversation, github, summary)
    labelling.publish(conversation, github, summary)
