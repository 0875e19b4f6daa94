"""Writing a survey to the database. The caller holds a transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from changes import commits, history
from changes.sources import Source
from dashboard.bulk import insert_rows
from dashboard.ingest.survey import Files, Progress, Survey
from dashboard.models import Branch, Change, Commit, Diff, Placement, PullRequest, Repository

_BATCH = 500


def store_survey(branch: Branch, survey: Survey, progress: Progress) -> list[int]:
    """The ids of the survey's changes, in order."""
    dropped, _ = branch.placements.filter(position__gte=survey.kept).delete()
    ids: list[int] = []
    source = Source(branch.repository.source)
    project = source.default_name if source.is_remote else ""
    for start in range(0, len(survey.changes), _BATCH):
        batch = [replace(each, project=project) for each in survey.changes[start : start + _BATCH]]
        new = [each for each in batch if (each.head.sha, each.base) not in survey.known]
        created = create_changes(branch.repository, new, survey.files)
        batch_ids = [created.get(each.head.sha) or survey.known[each.head.sha, each.base] for each in batch]
        if len(new) < len(batch):
            _name_the_landed(branch.repository, dict(zip(batch_ids, batch, strict=True)))
        placed = [(branch.pk, pk, position) for position, pk in enumerate(batch_ids, survey.kept + start)]
        insert_rows(Placement, ["branch_id", "change_id", "position"], placed)
        ids += batch_ids
        progress("Storing", len(ids), len(survey.changes))

    branch.tip = survey.tip
    branch.length = survey.kept + len(ids)
    branch.shallow = survey.shallow
    if ids or dropped:
        branch.commit_count = Change.commits.through.objects.filter(change__placements__branch=branch).count()
    branch.save(update_fields=["tip", "length", "shallow", "commit_count"])
    return ids


def _name_the_landed(repository: Repository, changes: Mapping[int, history.Change]) -> None:
    """A commit that was stored before it landed, as a merge queue's is, now names its pull request."""
    unnamed = Change.objects.filter(pk__in=changes, pull_request=None).values_list("pk", flat=True)
    named = {pk: changes[pk] for pk in unnamed if changes[pk].pull_request}
    pull_ids = _pull_request_ids(repository, list(named.values()))
    for pk, each in named.items():
        pull_id = pull_ids[each.pull_request or 0]
        Change.objects.filter(pk=pk).update(pull_request=pull_id, kind=each.kind, title=each.title)


def create_changes(
    repository: Repository, changes: Sequence[history.Change], touched: Mapping[str, Files]
) -> dict[str, int]:
    commit_ids = _commit_ids(repository, [commit for each in changes for commit in each.commits])
    pull_ids = _pull_request_ids(repository, changes)
    rows = {}
    for each in changes:
        row = rows[each.head.sha] = Change(
            repository_id=repository.pk,
            base=each.base,
            head_id=commit_ids[each.head.sha],
            pull_request_id=pull_ids.get(each.pull_request or 0),
            kind=each.kind,
            title=each.title,
            author=each.author,
        )
        if files := touched.get(each.head.sha):
            row.file_count, row.added, row.deleted = files.count, files.added, files.deleted
    Change.objects.bulk_create(rows.values())
    diffs = [(row.pk, touched[sha].as_json) for sha, row in rows.items() if sha in touched]
    insert_rows(Diff, ["change_id", "files"], diffs)
    brought = [
        (rows[each.head.sha].pk, commit_ids[commit.sha]) for each in changes for commit in each.commits
    ]
    insert_rows(Change.commits.through, ["change_id", "commit_id"], brought)
    return {sha: row.pk for sha, row in rows.items()}


def _commit_ids(repository: Repository, found: Sequence[commits.Commit]) -> dict[str, int]:
    rows = Commit.objects.bulk_create(
        (
            Commit(
                repository_id=repository.pk,
                sha=commit.sha,
                tree=commit.tree,
                parents=commit.parents,
                author_name=commit.author.name,
                author_email=commit.author.email,
                co_authors=[{"name": person.name, "email": person.email} for person in commit.co_authors],
                authored_at=commit.authored_at,
                committed_at=commit.committed_at,
                subject=commit.subject,
                body=commit.body,
            )
            for commit in found
        ),
        batch_size=_BATCH,
        update_conflicts=True,  # a commit at the edge of a shallow clone gains its parents later
        unique_fields=["repository", "sha"],
        update_fields=["parents"],
    )
    return {row.sha: row.pk for row in rows}


def _pull_request_ids(repository: Repository, changes: Sequence[history.Change]) -> dict[int, int]:
    titles = {number: each.title for each in changes if (number := each.pull_request)}
    rows = PullRequest.objects.bulk_create(
        (
            PullRequest(repository_id=repository.pk, number=number, title=title)
            for number, title in titles.items()
        ),
        update_conflicts=True,
        unique_fields=["repository", "number"],
        update_fields=["number"],  # changes nothing, and gives the ids of the rows that exist
    )
    return {row.number: row.pk for row in rows}
