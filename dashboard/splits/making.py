"""Splitting a stored change."""

import logging

from changes.git import GitError
from changes.split.carrying import carry_over
from changes.split.plans import Plan, PlanError
from changes.split.splitting import Split as Made
from changes.split.splitting import Splitter
from dashboard.splits.models import Split
from dashboard.splits.steps import splitter_of
from dashboard.splits.storing import split_before, store
from dashboard.splits.ticks import ticks_on

logger = logging.getLogger(__name__)


def make(change_id: int) -> None:
    pending = Split.objects.filter(pk=change_id, state=Split.State.PENDING)
    split = pending.select_related("change__repository", "change__head").first()
    if split is None:
        return
    # The limits may change meanwhile, and this result is then no longer wanted.
    wanted = pending.filter(under_files=split.under_files, under_lines=split.under_lines)
    try:
        with splitter_of(split) as splitter:
            made, edited_by = _stack(split, splitter)
            store(split, splitter, made, edited_by=edited_by, mended=False, last_edit="")
    except GitError as error:
        # Git's words name paths and hosts, which are not for every reader.
        logger.warning("%s could not be split: %s", split.change, error)
        wanted.update(state=Split.State.FAILED, error="its source cannot be read; the server's log says why")
    except Exception:
        wanted.update(state=Split.State.FAILED, error="an error in Opwatch, which the server's log shows")
        raise


def _stack(split: Split, splitter: Splitter) -> tuple[Made, str]:
    """With the name of whoever edited it. Parts that people have edited or ticked stay as they were."""
    fresh = splitter.propose()
    earlier = split if split.has_plan else split_before(split.change)
    ticked = earlier is not split and ticks_on(split.change).exists()
    if earlier is None or not (earlier.edited_by or ticked):
        return fresh, ""
    try:
        return splitter.build(carry_over(Plan.from_json(earlier.plan), fresh.plan)), earlier.edited_by
    except PlanError as error:
        logger.warning("The parts of %s could not be carried over: %s", earlier.change, error)
        return fresh, ""
