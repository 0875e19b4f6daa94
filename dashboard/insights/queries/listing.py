"""A branch's changes, newest first."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q

from dashboard.insights.queries.refs import ChangeRef, counted, refs_at
from dashboard.judging.verdicts import overall
from dashboard.models import Branch, Change, Check
from dashboard.models.history import state_of
from opcheck.core.verdict import Move, Verdict

PAGE_SIZE = 50
SIZES = {"small": "Within the review limit", "huge": "Over it"}


@dataclass(frozen=True)
class Row:
    change: ChangeRef
    kind: str
    file_count: int | None
    added: int
    deleted: int
    by_variant: list[str]
    regressed: int
    narrowed: bool
    """Only some of a tier's cases were run."""
    inferred: bool


@dataclass(frozen=True)
class Listing:
    variants: list[str]
    counts: dict[str, int]
    """By verdict. 1,001 stands for any more than a thousand."""
    rows: list[Row]
    older: int | None
    newer: int | None


def listing(
    branch: Branch, verdict: str = "", size: str = "", before: int | None = None, skip: int = 0
) -> Listing:
    """`before` is a listing's `older` or `newer`, and costs the same at any depth; `skip` counts rows."""
    judged = [each.value for each in Verdict if each is not Verdict.NOT_RUN]
    wanted, change = (
        (branch.verdicts.filter(verdict=verdict), "placement__change")
        if verdict in judged
        else (branch.placements.filter(**{"judged": None} if verdict == Verdict.NOT_RUN else {}), "change")
    )
    if size in SIZES:
        limits = branch.repository.config.split
        huge = Q(**{f"{change}__file_count__gte": limits.files}) | Q(
            **{f"{change}__added__gte": limits.added_lines}
        )
        wanted = wanted.filter(huge if size == "huge" else ~huge)
    elif verdict not in set(Verdict):
        before, skip = max(1, min(before or branch.length, branch.length) - skip), 0
    positions = wanted.order_by("position").values_list("position", flat=True)
    found = list(
        positions.filter(position__lt=before or branch.length).reverse()[skip : skip + PAGE_SIZE + 1]
    )
    shown = found[:PAGE_SIZE]
    later = list(positions.filter(position__gt=shown[0])[:PAGE_SIZE]) if shown and (before or skip) else []
    variants = list(branch.repository.recipes)
    counts = {each: counted(branch.verdicts.filter(verdict=each).values("position")) for each in judged}
    return Listing(
        variants,
        {name: count for name, count in counts.items() if count},
        _rows(branch, shown, variants),
        shown[-1] if len(found) > PAGE_SIZE else None,
        later[-1] + 1 if later else None,
    )


def _rows(branch: Branch, positions: list[int], variants: list[str]) -> list[Row]:
    changes = refs_at(branch, positions)
    ids = [each.id for each in changes.values()]
    sizes = Change.objects.filter(pk__in=ids).values_list("pk", "kind", "file_count", "added", "deleted")
    facts = {size[0]: size[1:] for size in sizes}
    checks = defaultdict(list)
    fields = ("change", "variant", "verdict", "keyword", "scope", "counts", "inferred_from", "warning")
    for check in Check.objects.filter(change__in=ids).values_list(*fields, named=True):
        checks[check.change].append(check)
    rows = []
    for change in map(changes.__getitem__, positions):
        own = checks[change.id]
        rows.append(
            Row(
                change,
                *facts[change.id],
                by_variant=[
                    state_of(
                        overall(each.verdict for each in own if each.variant == name),
                        any(Move.RESULTS_CHANGED in each.counts for each in own if each.variant == name),
                        any(each.warning for each in own if each.variant == name),
                        change.unreached,
                    )
                    for name in variants
                ],
                regressed=max((each.counts.get("regressed", 0) for each in own), default=0),
                narrowed=bool(own) and all(each.keyword or each.scope for each in own),
                inferred=any(each.inferred_from for each in own),
            )
        )
    return rows
