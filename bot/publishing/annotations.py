"""What is shown at a change's own lines, in the form that GitHub's check runs take."""

from itertools import chain, islice, zip_longest

from bot.models import Link
from bot.publishing.summary import Summary
from dashboard.models import Diff
from opcheck.core.verdict import Move
from opcheck.registry.python import phrases, squash

MOST_NOTICES = 10


def annotations_of(summary: Summary, link: Link) -> list[dict[str, object]]:
    return _failures(summary) + _notices(summary, link)


def _failures(summary: Summary) -> list[dict[str, object]]:
    """One for each regressed op, or among many for each family, where the cause is likeliest."""
    files = Diff.objects.filter(change=summary.change).values_list("files", flat=True).first() or []
    files = [file for file in files if file["status"] != "D"]
    groups = summary.groups.get(Move.REGRESSED, []) if files else []
    said = {file["path"]: set().union(*map(phrases, file["path"].split("/"))) for file in files if groups}
    suspect = {each.path: each.added[0] for each in reversed(summary.exercised.suspects) if each.added}
    annotations = []
    for group in groups:
        names = {squash(op.rpartition(".")[2]) for op in group.ops}
        file = max(
            files,
            key=lambda file: (
                file["path"] in suspect,
                bool(names & said[file["path"]]),
                (file["added"] or 0) + (file["deleted"] or 0),
            ),
        )
        found = filter(None, chain.from_iterable(zip_longest(*group.by_op.values())))
        cases = [
            f"{each.case.id} on {each.check.variant}: {each.case.after.status}" for each in islice(found, 20)
        ]
        annotations.append(
            {
                "path": file["path"],
                "start_line": suspect.get(file["path"], 1),
                "end_line": suspect.get(file["path"], 1),
                "annotation_level": "failure",
                "title": f"{group.family or group.ops[0]} ({group.count})",
                "message": "\n".join(cases),
            }
        )
    return annotations


def _notices(summary: Summary, link: Link) -> list[dict[str, object]]:
    """The weightiest findings, at their lines. They do not change the conclusion."""
    findings = [each for each in summary.brief.findings if each.path] if summary.brief else []
    return [
        {
            "path": each.path,
            "start_line": each.line,
            "end_line": each.line,
            "annotation_level": "notice",
            "title": each.rule,
            "message": (link.language == Link.Language.CHINESE and each.message_zh) or each.message,
        }
        for each in findings[:MOST_NOTICES]
    ]
