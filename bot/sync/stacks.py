"""A stacked pull request's own base, and its place in the stack."""

from django.conf import settings

from bot.conversations.scheduling import poke
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Link
from changes.reviews.stacks import Proposal, chained_stack, is_own_base, listed_stack
from changes.sources import Source
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.updating import ingest
from dashboard.models import PullRequest


def base_tip(pull: PullRequest, github: GitHub) -> str | None:
    """The tip of its unwatched base branch, fetched. None if it is in no stack, or that cannot be new."""
    repository = pull.repository
    source, mirrors = Source(repository.source), settings.OPWATCH_HOME / "mirrors"
    if is_own_base(pull.base_branch):  # it is pushed together with the head
        return None if pull.current else source.fetch(pull.base_branch, mirrors)[1]
    # Asked of GitHub, since a stack's pull requests are opened together and read in any order.
    head = f"{github.link.full_name.partition('/')[0]}:{pull.base_branch}"
    for below in github.all("pulls", replies.Pull, state="open", head=head):
        if below.own_branch == pull.base_branch:
            known = repository.git.resolve(below.head.sha)
            return known or source.fetch(pull.base_branch, mirrors)[1]
    return None


def store_baseline(pull: PullRequest, base: str) -> None:
    """A baseline is run from a stored commit, and a stack's is on no watched branch."""
    repository = pull.repository
    if repository.commits.filter(sha=base).exists():
        return
    tips = [ingest(repository, name).tip for name in repository.branches.values_list("name", flat=True)[:1]]
    tips += repository.branches.exclude(tip="").values_list("tip", flat=True)
    # Given several tips, git finds the nearest fork from any of them.
    fork = repository.git.words("merge-base", base, *tips)[0]
    if fork != base:
        proposed_change(repository, fork, base)


def note_places(link: Link, pull: PullRequest) -> None:
    """Its own, and those of the others in its stack, whose comments then follow."""
    pulls = link.repository.pull_requests
    is_open = pulls.filter(state=PullRequest.State.OPEN)
    # One that merges a watched branch into another is below nothing.
    watched = set(link.repository.branches.values_list("name", flat=True))
    proposals = {
        number: Proposal(number, "" if head in watched else head, base)
        for number, head, base in is_open.values_list("number", "head_branch", "base_branch")
    }

    def stack_of(each: PullRequest) -> list[int]:
        if each.number not in proposals:
            return []
        if is_own_base(each.base_branch):
            return listed_stack(each.number, each.body)
        chain = chained_stack(proposals[each.number], proposals.values())
        return chain if len(chain) > 1 else []

    before, pull.stack = pull.stack, stack_of(pull)
    if before != pull.stack:
        pull.save(update_fields=["stack"])
    others = {*before, *pull.stack} - {pull.number}
    for each in is_open.filter(number__in=others):
        if (stack := stack_of(each)) != each.stack:
            pulls.filter(pk=each.pk).update(stack=stack)
            poke(link, each.number, refresh=False)


def tell_those_above(link: Link, pull: PullRequest) -> None:
    """Its head is new, and so may their baseline be."""
    if pull.head_branch and not link.repository.branches.filter(name=pull.head_branch).exists():
        above = link.repository.pull_requests.filter(
            state=PullRequest.State.OPEN, base_branch=pull.head_branch
        )
        for number in above.values_list("number", flat=True):
            poke(link, number, refresh=True)
