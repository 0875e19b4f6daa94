"""Telling a later pull request that it touches the lines of a follow-up."""

from contextlib import suppress

from changes.git import Git, GitError
from changes.reviews.spans import carried, hunks_between
from dashboard.models import Change, Diff, PullRequest
from dashboard.triage.models import FollowUp, Reminder


def remind(pull: PullRequest, change: Change) -> None:
    """`change` is its latest head, and a reminder goes away with the edit that brought it."""
    owed = list(FollowUp.objects.owed(pull.repository).exclude(first_line=None).select_related("pull"))
    files = Diff.objects.filter(change=change).values_list("files", flat=True).first() if owed else None
    # The path at the base, and that at the head unless it is deleted.
    paths = {
        file.get("old_path", file["path"]): None if file["status"] == "D" else file["path"]
        for file in files or ()
        if file["status"] != "A"
    }
    due = {each.pk for each in owed if _touches(pull.repository.git, change, paths, each)}
    sent = set(pull.reminders.values_list("followup", flat=True))
    if due != sent:
        pull.reminders.exclude(followup__in=due).delete()
        Reminder.objects.bulk_create(
            [Reminder(pull=pull, followup_id=pk) for pk in due], ignore_conflicts=True
        )


def _touches(git: Git, change: Change, paths: dict[str, str | None], followup: FollowUp) -> bool:
    path = next((each for each in (followup.later_path, followup.path) if each in paths), None)
    if not (path and followup.span and (merged := followup.pull.merge_sha)):
        return False
    if git.merge_base(merged, change.base) != merged:  # it does not have those lines
        return False
    with suppress(GitError):
        at_base = f"{change.base}:{path}"
        if lines := carried(followup.span, hunks_between(git, f"{followup.sha}:{followup.path}", at_base)):
            if paths[path] is None:  # the file is deleted
                return True
            edits = hunks_between(git, at_base, f"{change.head.sha}:{paths[path]}")
            return any(lines.meets(hunk.old) for hunk in edits)
    return False
