"""Titles, descriptions, labels and merge commits of the pull requests merged before the link."""

from django.db import transaction

from bot.conversations import locking
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Link
from bot.sync import allowances
from bot.sync.merges import link_landing
from bot.sync.pulls import merged_among, store_pulls

RESERVE = allowances.RESERVE
PAGES_A_TURN = 20


def backfill(link: Link) -> None:
    """Some more pages. It stops for open pull requests, and the next call goes on from there."""
    github = GitHub(link)
    for _ in range(PAGES_A_TURN):
        if link.backfilled or allowances.is_short(link) or locking.due().filter(link=link).exists():
            return
        number = link.backfill_pages_done + 1
        # Of all orders and states, only this one never moves a pull request to another page.
        page = github.page("pulls", replies.Pull, state="all", sort="created", direction="asc", page=number)
        if page is None:
            return
        with transaction.atomic():
            pulls = store_pulls(link.repository, merged_among(link.repository, page.items))
            for pull in pulls:
                link_landing(pull)
            last = page.links.get("last") or page.links.get("next") or {"page": str(number)}
            link.update(backfill_pages_done=number, backfill_pages=int(last["page"]))
