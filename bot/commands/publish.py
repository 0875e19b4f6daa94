"""`/opwatch split publish` opens the stack as draft pull requests.

Unless the commenter, the author and the fork's owner all have write access, it links to the patches instead.
"""

from bot.commands import split
from bot.commands.command import Call, Command, Outcome
from bot.github import replies, transport
from bot.github.client import GitHub
from bot.github.errors import GitHubError, Paused
from bot.models import PublishingProblem
from changes.git import GitError
from dashboard.models import Change
from dashboard.splits.asking import can_split
from dashboard.splits.models import Split

_LASTING = (403, 404, 422)
_MOST_RETRIES = 3


def perform(call: Call) -> Outcome:
    from bot.stacks.publishing import NotPublished  # the splitter would slow every command's start

    assert call.github
    link = call.order.conversation.link
    if call.change is None or not can_split(call.change) or split.perform(call) != Outcome.DONE:
        return Outcome.NOTHING_TO_DO
    if not (link.live and link.publishes_stacks):
        return Outcome.PUBLISHING_OFF
    if not _all_can_write(call, call.github):
        return Outcome.PATCHES
    try:
        return _publish(call, call.change, call.github)
    except (NotPublished, GitHubError, GitError) as error:
        lasting = isinstance(error, NotPublished) or getattr(error, "status", 0) in _LASTING
        # The conversation tries again, but the verdict must not wait behind this for good.
        if isinstance(error, Paused) or not (lasting or call.order.conversation.failures >= _MOST_RETRIES):
            raise
        PublishingProblem.objects.update_or_create(order=call.order, defaults={"text": str(error)})
        return Outcome.NOT_PUBLISHED


def _all_can_write(call: Call, github: GitHub) -> bool:
    """A branch of the repository runs its CI with its secrets, so the link's trusted logins will not do."""
    pull = github.get(f"pulls/{call.order.conversation.number}", replies.Pull)
    if (fork := pull.head.repo) is None:
        return False
    owners = [] if fork.id == pull.base.repo.id else [fork.full_name.partition("/")[0]]
    return all(map(github.can_write, {call.order.author, pull.user.login, *owners}))


def _publish(call: Call, change: Change, github: GitHub) -> Outcome:
    from bot.stacks.publishing import NotPublished, publish
    from dashboard.splits.commits import NotSplit, commits_of

    conversation = call.order.conversation
    assert conversation.pull
    if transport.is_app() and github.installation().permissions.get("contents") != "write":
        raise NotPublished("the App lacks the permission contents: write")
    try:
        with commits_of(change) as stack:
            if len(stack.commits) < 2 and not conversation.published.exists():
                return Outcome.NOTHING_TO_DO
            publish(conversation, conversation.pull, github, stack)
    except NotSplit as error:
        if Split.objects.filter(pk=change.pk, state=Split.State.FAILED).exists():
            raise NotPublished(str(error)) from None
        raise GitError(str(error)) from None  # the verdict is posted, and this is tried again
    return Outcome.PUBLISHED


COMMAND = Command(perform, most_arguments=1, for_anyone=True, talks_to_github=True)
