"""One box for a number, a commit, a URL, an op, a case, an author or words of a title."""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse

from changes.coverage.api_names import op_names
from dashboard.coverage.models import TouchedOp
from dashboard.insights.layouts import layout_of
from dashboard.insights.models import Reading, Word, WordMark
from dashboard.insights.queries.refs import ChangeRef, counted, refs
from dashboard.insights.words import asked_terms
from dashboard.models import Change, PullRequest, Repository

LONGEST_QUERY = 300
MOST_WORDS = 8
MOST_ENDINGS = 200
CHANGES_A_PAGE = 30
_SHORTEST_BEGINNING = 3
_MOST_NAMES = 12

_URL = re.compile(
    r"(?:https?://)?[\w.:-]+/(?P<path>[\w.-]+/(?P<name>[\w.-]+))(?P<rest>/[^\s?#]*)?(?:[?#]\S*)?"
)
_NUMBER = re.compile(r"(?:pr ?)?#?([0-9]{1,9})", re.IGNORECASE)
_OWN_NUMBER = re.compile(r"\(#([0-9]{1,9})\)$|^Merge pull request #([0-9]{1,9}) from \S+")
_LAST_NUMBER = re.compile(r"#([0-9]{1,9})$")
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
    if (number := pull_number_in(query)) is not None:
        for pull in repository.pull_requests.filter(number=number):
            is_all = _NUMBER.fullmatch(query) is not None
            yield Hit("pull request", f"{pull} {pull.title}", pull.get_absolute_url(), is_all)


def pull_number_in(query: str) -> int | None:
    """A pull request's, alone or as a pasted subject has it."""
    match = _NUMBER.fullmatch(query) or _OWN_NUMBER.search(query) or _LAST_NUMBER.search(query)
    return int(match[1] or match[2]) if match else None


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
    names = [wanted, *op_names(query)]
    ops = {op for layout in layouts for op in layout.ops if wanted in op.lower() or op in names}
    for op in sorted(ops, key=lambda op: (len(op), op)):
        yield Hit("op", op, reverse("op_charts", args=[name], query={"op": op}), False)
    if "/" in query:
        ids = sorted({id for layout in layouts for id in layout.ids if wanted in id.lower()})
        for id in [query] if query in ids else ids[:_MOST_NAMES]:
            yield Hit("case", id, reverse("case", args=[name], query={"id": id}), id == query)
        return
    touched = TouchedOp.objects.filter(assessment__change__repository=repository)
    if known := next((op for op in dict.fromkeys(names) if touched.filter(op=op).exists()), None):
        yield Hit("coverage", known, reverse("op", args=[name, known]), False)
    elif wanted.startswith((f"{name.lower()}.", f"{repository.preset}.")) and names[1:]:
        # Only a scan can tell which op an API calls, and the matrix has one.
        yield Hit("coverage", query, reverse("coverage", args=[name], query={"q": query}), False)


def _by_words(repository: Repository, query: str, before: int | None) -> list[int]:
    """The ids of a page of changes, and of one more if there is any."""
    # A title is stored without the number that ends its subject.
    terms = asked_terms(_OWN_NUMBER.sub("", query))[:MOST_WORDS]
    if not terms:
        return []
    mark = WordMark.objects.filter(pk=repository.pk).values_list("last_change", flat=True).first() or 0
    older, most = Q(pk__lt=before) if before else Q(), CHANGES_A_PAGE + 1
    has_words = _written(terms)
    unindexed = Change.objects.filter(older, has_words, pk__gt=mark, repository=repository)
    # An open pull request's title can be edited after its change was indexed.
    pulls = repository.pull_requests.filter(has_words, state=PullRequest.State.OPEN).exclude(current=None)
    ids = {
        *unindexed.order_by("-pk").values_list("pk", flat=True)[:most],
        *(pk for pk in pulls.values_list("current", flat=True) if not before or pk < before),
        *_indexed(repository, terms).filter(Q(change__lt=before) if before else Q())[:most],
    }
    return sorted(ids, reverse=True)[:most]


def _written(terms: Sequence[tuple[str, ...]]) -> Q:
    """For changes and for pull requests. It reads each row."""
    return Q(
        *(
            reduce(or_, (Q(title__icontains=word) | Q(author__icontains=word) for word in term))
            for term in terms
        )
    )


def _indexed(repository: Repository, terms: Sequence[tuple[str, ...]]) -> QuerySet[Word, int]:
    """Walks the rarest term's changes, and looks the other terms up in each."""
    own = Word.objects.filter(repository=repository)
    rows = [own.filter(text__in=[each for word in term for each in _begun(own, word)]) for term in terms]
    rarest, *others = sorted(rows, key=lambda each: counted(each.values("change"))) if rows[1:] else rows
    also = [Exists(each.filter(change=OuterRef("change"))) for each in others]
    return rarest.filter(*also).order_by("-change_id").values_list("change", flat=True).distinct()


def _begun(words: QuerySet[Word], start: str) -> list[str]:
    """The words that it is the beginning of. A number, or a letter or two, stands only for itself."""
    if len(start) < _SHORTEST_BEGINNING or start.isdigit():
        return [start]
    # A range can use the index, where a prefix match would not.
    begun = words.filter(text__gte=start, text__lt=start + chr(sys.maxunicode)).order_by("text")
    return list(begun.values_list("text", flat=True).distinct()[:MOST_ENDINGS])
