"""One box for a number, a commit, a URL, an op, a case, an author or words of a title."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse

from dashboard.coverage.models import TouchedOp
from dashboard.insights.layouts import layout_of
from dashboard.insights.models import Reading, Word, WordMark
from dashboard.insights.queries.refs import ChangeRef, counted, refs
from dashboard.insights.words import asked_words
from dashboard.models import Change, PullRequest, Repository

LONGEST_QUERY = 300
MOST_WORDS = 8
CHANGES_A_PAGE = 30
_MOST_NAMES = 12

_URL = re.compile(
    r"(?:https?://)?[\w.:-]+/(?P<path>[\w.-]+/(?P<name>[\w.-]+))(?P<rest>/[^\s?#]*)?(?:[?#]\S*)?"
)
_IN_URL = re.compile(
    r"/pull/(?P<pull>\d{1,9})\b|/commit/(?P<sha>[0-9a-f]{7,64})\b|/compare/(?P<base>.+?)\.\.\.?(?P<head>.+)"
)


@dataclass(frozen=True)
class Hit:
    """`exact` where the query names just this."""

    kind: str
    label: str
    url: str
    exact: bool


@dataclass(frozen=True)
class Found:
    repository: str
    hits: list[Hit]
    changes: list[ChangeRef]
    """By their words, newest first."""
    older: int | None


def search(repositories: Sequence[Repository], query: str, before: int | None = None) -> list[Found]:
    """For each repository in which anything is found. `before` is a result's `older`."""
    query = unicodedata.normalize("NFKC", query[:LONGEST_QUERY]).strip()
    if (url := _URL.fullmatch(query)) and "." in query.partition(url["path"])[0]:
        named = [each for each in repositories if each.github_url.lower().endswith(f"/{url['path'].lower()}")]
        name = url["name"].lower().removesuffix(".git")
        named = named or [each for each in repositories if each.name.lower() == name]
        # A clone's folder may have any name.
        named = named or [each for each in repositories if not each.github_url]
        found = [Found(each.name, list(_at_url(each, url["rest"] or "")), [], None) for each in named]
    else:
        found = [_found(each, query, before) for each in repositories] if query else []
    return [each for each in found if each.hits or each.changes]


def _found(repository: Repository, query: str, before: int | None) -> Found:
    finders = () if before else (_numbered, _commits, _ops)
    hits = [hit for find in finders for hit in find(repository, query)]
    ids = _by_words(repository, query, before)
    changes = refs(repository, Change.objects.filter(pk__in=ids[:CHANGES_A_PAGE]).order_by("-pk"))
    # A pull request has a change for each push.
    newest = {each.pull_request or each.sha: each for each in reversed(changes)}
    listed = [each for each in changes if newest[each.pull_request or each.sha] is each]
    return Found(repository.name, hits, listed, changes[-1].id if len(ids) > CHANGES_A_PAGE else None)


def _at_url(repository: Repository, path: str) -> Iterator[Hit]:
    if not path.strip("/"):
        yield Hit("repository", repository.name, reverse("overview", args=[repository.name]), True)
    elif match := _IN_URL.match(path):
        yield from _numbered(repository, match["pull"] or "")
        yield from _commits(repository, match["sha"] or "")
        if match["base"]:
            ends = {"base": match["base"], "head": match["head"]}
            yield Hit("comparison", path[1:], reverse("compare", args=[repository.name], query=ends), True)


def _numbered(repository: Repository, query: str) -> Iterator[Hit]:
    if number := re.fullmatch(r"(?:pr ?)?#?([0-9]{1,9})", query, re.IGNORECASE):
        for pull in repository.pull_requests.filter(number=int(number[1])):
            yield Hit("pull request", f"{pull} {pull.title}", pull.get_absolute_url(), True)


def _commits(repository: Repository, query: str) -> Iterator[Hit]:
    if re.fullmatch("[0-9a-f]{7,64}", sha := query.lower()):
        matching = repository.commits.filter(sha__gte=sha, sha__lt=f"{sha}g").order_by("sha")
        for commit in matching[:_MOST_NAMES]:
            for changes in (commit.headed, commit.changes):
                if found := refs(repository, changes.order_by("-pk")[:1]):
                    yield Hit("commit", f"{commit} {commit.subject}", found[0].url, True)
                    break


def _ops(repository: Repository, query: str) -> Iterator[Hit]:
    if not re.fullmatch(r"[!-~]{2,200}", query):
        return
    name, wanted = repository.name, query.lower()
    latest = (
        Reading.objects.filter(lane=OuterRef("pk"), imports=True).order_by("-position").values("cases")[:1]
    )
    digests = set(repository.lanes.annotate(digest=Subquery(latest)).values_list("digest", flat=True))
    layouts = [layout_of(digest) for digest in digests if digest]
    for op in sorted(
        {op for layout in layouts for op in layout.ops if wanted in op.lower()}, key=lambda op: (len(op), op)
    ):
        yield Hit("op", op, reverse("op_charts", args=[name], query={"op": op}), False)
    if "/" in query:
        ids = sorted({id for layout in layouts for id in layout.ids if wanted in id.lower()})
        for id in [query] if query in ids else ids[:_MOST_NAMES]:
            yield Hit("case", id, reverse("case", args=[name], query={"id": id}), id == query)
    elif TouchedOp.objects.filter(op=wanted, assessment__change__repository=repository).exists():
        yield Hit("coverage", wanted, reverse("op", args=[name, wanted]), False)


def _by_words(repository: Repository, query: str, before: int | None) -> list[int]:
    """The ids of a page of changes, and of one more if there is any."""
    words = asked_words(query)[:MOST_WORDS]
    if not words:
        return []
    mark = WordMark.objects.filter(pk=repository.pk).values_list("last_change", flat=True).first() or 0
    older, most = Q(pk__lt=before) if before else Q(), CHANGES_A_PAGE + 1
    has_words = reduce(and_, (Q(title__icontains=word) | Q(author__icontains=word) for word in words))
    unindexed = Change.objects.filter(older, has_words, pk__gt=mark, repository=repository)
    # An open pull request's title can be edited after its change was indexed.
    pulls = repository.pull_requests.filter(has_words, state=PullRequest.State.OPEN).exclude(current=None)
    ids = {
        *unindexed.order_by("-pk").values_list("pk", flat=True)[:most],
        *(pk for pk in pulls.values_list("current", flat=True) if not before or pk < before),
        *_indexed(repository, words).filter(Q(change__lt=before) if before else Q())[:most],
    }
    return sorted(ids, reverse=True)[:most]


def _indexed(repository: Repository, words: list[str]) -> QuerySet[Word, int]:
    """Walks the rarest word's changes, and looks the other words up in each."""
    own = Word.objects.filter(repository=repository)
    counts = {}
    for word in words:
        # The beginning of a word stands for the first that has it.
        nearest = own.filter(text__gte=word).order_by("text").values_list("text", flat=True).first()
        if nearest is None or not nearest.startswith(word):
            return own.none().values_list("change", flat=True)
        counts[nearest] = counted(own.filter(text=nearest).values("change")) if len(words) > 1 else 0
    rarest, *others = sorted(counts, key=counts.__getitem__)
    also = [Exists(own.filter(text=word, change=OuterRef("change"))) for word in others]
    return own.filter(*also, text=rarest).order_by("-change_id").values_list("change", flat=True)
