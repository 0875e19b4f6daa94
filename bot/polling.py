"""Finding out what changed without webhooks, and catching up after they were missed."""

from datetime import datetime
from itertools import chain, takewhile

from django.db import transaction

from bot.github import replies
from bot.github.client import GitHub
from bot.models import Link
from bot.poking import poke


def poll(link: Link) -> None:
    github = GitHub(link)
    page = github.page("pulls", replies.Pull, link.poll_etag, state="all", sort="updated", direction="desc")
    if page is None:
        return
    if link.github_id is None or page.items:
        github.note_name(page.items[0].base.repo if page.items else github.identify())
    since = link.polled_up_to
    if since is None:
        changed = list(github.all("pulls", replies.Pull, state="open"))
    else:
        later = github.all("pulls", replies.Pull, **page.links["next"]) if "next" in page.links else []
        # Times are whole seconds, so what was updated in the last second seen may have changed again.
        changed = list(takewhile(lambda pull: pull.updated_at >= since, chain(page.items, later)))

    seen = dict(
        link.conversations.filter(number__in=[each.number for each in changed]).values_list(
            "number", "pull__updated_at"
        )
    )
    newest: datetime = page.items[0].updated_at if page.items else link.linked_at
    with transaction.atomic():
        for pull in changed:
            if seen.get(pull.number) != pull.updated_at or pull.updated_at == since:
                poke(link, pull.number, refresh=True, at_once=since is not None)
        link.update(poll_etag=page.etag, polled_up_to=newest)
