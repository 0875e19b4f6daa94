"""Splitting a stored change, and storing the parts."""

import logging
import zlib
from collections.abc import Iterator
from dataclasses import asdict

from django.conf import settings
from django.db import transaction

from changes.git import GitError
from changes.split import splitting
from dashboard.splits.models import Part, Split

logger = logging.getLogger(__name__)


def make(change_id: int) -> None:
    pending = Split.objects.filter(pk=change_id, state=Split.State.PENDING)
    split = pending.select_related("change__repository", "change__head").first()
    if split is None:
        return
    # The limits may change meanwhile, and this result is then no longer wanted.
    wanted = pending.filter(under_files=split.under_files, under_lines=split.under_lines)
    change = split.change
    try:
        with splitting.split_change(
            change.repository.git, change.base, change.head.sha, split.limits, settings.OPWATCH_HOME
        ) as made:
            parts = list(_parts(split, made))
    except GitError as error:
        # Git's words name paths and hosts, which are not for every reader.
        logger.warning("%s could not be split: %s", change, error)
        wanted.update(state=Split.State.FAILED, error="its source cannot be read; the server's log says why")
        return
    except Exception:
        wanted.update(state=Split.State.FAILED, error="an error in Opwatch, which the server's log shows")
        raise
    with transaction.atomic():
        if wanted.update(state=Split.State.DONE, error="", base=made.stack.base, topics=made.stack.topics):
            split.parts.all().delete()
            Part.objects.bulk_create(parts, batch_size=50)


def _parts(split: Split, made: splitting.Split) -> Iterator[Part]:
    for index, (name, part) in enumerate(zip(made.stack.names, made.stack.parts, strict=True)):
        yield Part(
            split=split,
            number=index + 1,
            name=name,
            title=part.title,
            kind=part.kind,
            topic=part.topic,
            reason=part.reason,
            oversize_reason=part.oversize_reason or "",
            depends_on=[other + 1 for other in part.depends_on],
            pull_request=part.pull_request,
            pattern=asdict(part.pattern) if part.pattern else None,
            files=[asdict(file) for file in part.files],
            added=part.added,
            deleted=part.deleted,
            patch=zlib.compress(made.patch(index)),
            diff=zlib.compress(made.diff(index)),
        )
