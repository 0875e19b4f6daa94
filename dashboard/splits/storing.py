"""Storing a stack's parts, whether it is new, edited or mended."""

import zlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import F

from changes.git import Git, lines
from changes.split.plans import Plan
from dashboard.models import Change
from dashboard.queue.locks import lock_repository
from dashboard.splits.models import Part, Proof, Search, Split, Trace
from dashboard.splits.news import news_since
from dashboard.splits.signals import stack_changed

if TYPE_CHECKING:
    from changes.split import splitting


def store(split: Split, splitter: "splitting.Splitter", made: "splitting.Split", **fields: object) -> bool:
    """False if the split has moved on since it was read."""
    from changes.split.plan_file import write_plan  # loads the parsers

    parts = list(_parts(split, splitter.scratch, made))
    unmoved = Split.objects.filter(
        pk=split.pk,
        state=split.state,
        version=split.version,
        under_files=split.under_files,
        under_lines=split.under_lines,
    )
    fields |= {"base": made.stack.base, "topics": made.stack.topics, "plan": made.plan.as_json()}
    fields["plan_file"] = write_plan(made.plan, splitter.edits)
    with transaction.atomic():
        lock_repository(split.change.repository_id)
        if not unmoved.update(state=Split.State.DONE, error="", version=F("version") + 1, **fields):
            return False
        trees = list(split.parts.values_list("tree", flat=True))
        split.parts.all().delete()
        Part.objects.bulk_create(parts, batch_size=50)
        if trees != [part.tree for part in parts]:
            _outdate_searches(split, again=fields.get("mended") is True)
        if trees:
            stack_changed.send(Split, change=split.change)
    return True


def split_before(change: Change) -> Split | None:
    """That of the nearest earlier head of its pull request."""
    if change.pull_request_id is None:
        return None
    earlier = Split.objects.filter(change__pull_request=change.pull_request_id, change__lt=change.pk)
    return earlier.filter(plan__isnull=False).order_by("-pk").first()


def _outdate_searches(split: Split, *, again: bool) -> None:
    """A trace names parts by number. What a worker is finding out for the old steps must not be stored."""
    Trace.objects.filter(pk=split.pk).update(found=[])
    for kind in (Trace, Proof):
        searches = kind.objects.filter(pk=split.pk)
        searches.update(turn=F("turn") + 1)
        ended = searches.filter(stopped_by="").exclude(state=Search.State.PENDING)
        if again:
            ended.update(state=Search.State.PENDING, deadline=split.change.repository.deadline())
        elif search := ended.first():
            search.runs.clear()
            ended.update(state=Search.State.STOPPED, reason="The stack has changed since it last ran.")


def _parts(split: Split, scratch: Git, made: "splitting.Split") -> Iterator[Part]:
    before = None if split.change.placements.exists() else split_before(split.change)
    news = news_since(Plan.from_json(before.plan), made.plan) if before else [None] * len(made.plan.parts)
    names = lines(f"{sha}^{{tree}}" for sha in made.commits)
    trees = scratch.words("cat-file", "--batch-check=%(objectname)", stdin=names)
    rows = zip(made.stack.names, made.stack.parts, made.plan.parts, trees, news, strict=True)
    for index, (name, part, planned, tree, new_files) in enumerate(rows):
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
            tree=tree,
            units=[unit.digest for unit in planned.units],
            unmet=part.unmet,
            new=new_files is not None,
            new_files=new_files or [],
        )
