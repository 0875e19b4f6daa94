"""Pushing to branches under Opwatch's own prefix, and to no others."""

from collections.abc import Mapping

from bot.connecting import names
from bot.github import transport
from bot.github.errors import GitHubError
from bot.models import Link
from bot.models.published_parts import BRANCH_PREFIX
from changes import remotes
from changes.git import Git

_SECONDS = 240  # less than a turn at a conversation


def push(link: Link, git: Git, tips: Mapping[str, str]) -> None:
    """All branches move or none does. One with an empty tip is deleted."""
    if foreign := [branch for branch in tips if not branch.startswith(BRANCH_PREFIX)]:
        raise ValueError(f"{foreign[0]} is not Opwatch's branch")
    if not Link.objects.filter(pk=link.pk, live=True, publishes_stacks=True).exists():
        raise GitHubError("publishing has been turned off", 403)
    url = names.clone_url(link.full_name)
    refspecs = [f"+{tip}:refs/heads/{branch}" for branch, tip in tips.items()]
    options = ("--quiet", "--atomic", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
    command = (f"--git-dir={git.directory}", "push", *options, "--", url, *refspecs)
    token = transport.fresh_token(link.installation_id, link.github_id)
    remotes.reach_with(token, url, *command, timeout=_SECONDS)
