"""Making GitHub's branches and draft pull requests match a stack.

Each step starts from what GitHub has, so the whole can be run again after a failure at any point.
"""

from collections.abc import Sequence
from itertools import count

from django.conf import settings
from django.db import transaction

from bot.conversations import locking
from bot.github import replies
from bot.github.client import GitHub, read
from bot.models import Conversation, PublishedPart
from bot.publishing.wording import render
from bot.stacks import matching, pushing
from changes.git import Git, GitError
from dashboard.models import PullRequest
from dashboard.splits.commits import StackCommit, StackCommits

MOST_PARTS = 50
_LONGEST_TITLE = 256


class NotPublished(Exception):
    """Trying again would not help. The message says what would."""


def publish(conversation: Conversation, pull: PullRequest, github: GitHub, stack: StackCommits) -> None:
    if len(stack.commits) > MOST_PARTS:
        raise NotPublished(f"it has {len(stack.commits)} parts, and up to {MOST_PARTS} are published")
    publisher = _Publisher(conversation, pull, github)
    rows, dropped = publisher.assign(stack.commits)
    bases = [pull.base_branch, *(row.branch for row in rows[:-1])]
    steps = list(zip(rows, stack.commits, bases, strict=True))

    # GitHub takes a pull request for merged as soon as its base has its head, as a reordering can cause.
    for row, _, base in steps:
        if (draft := publisher.draft_of(row)) and draft.base.ref not in (base, pull.base_branch):
            publisher.edit(row, base=pull.base_branch)
    for row in dropped:
        publisher.edit(row, state="closed")
    publisher.push(stack.git, {row.branch: commit.sha for row, commit, _ in steps})
    for row, commit, base in steps:
        if not publisher.draft_of(row):
            publisher.open(row, base=base, **publisher.wording(row, commit, rows))
    for row, commit, base in steps:  # only now are all the numbers known
        publisher.edit(row, base=base, **publisher.wording(row, commit, rows))
    if dropped:  # last, since deleting a branch closes whatever is based on it
        publisher.push(stack.git, {row.branch: "" for row in dropped})
        conversation.published.filter(pk__in=[row.pk for row in dropped]).delete()


class _Publisher:
    def __init__(self, conversation: Conversation, pull: PullRequest, github: GitHub) -> None:
        self._conversation, self._pull, self._github = conversation, pull, github
        self._drafts: dict[int, replies.Pull | None] = {}

    def assign(self, commits: Sequence[StackCommit]) -> tuple[list[PublishedPart], list[PublishedPart]]:
        """A row for each commit, stored before anything is written, and the rows that are left over."""
        known = list(self._conversation.published.all())
        keys = {each.part.key for each in commits}
        for row in known:
            self._check(row, keys)
        old = [row for row in known if not row.merged]
        new = [
            matching.Likeness(each.part.key, frozenset(file["path"] for file in each.part.files))
            for each in commits
        ]
        kept = matching.match([matching.Likeness(row.key, frozenset(row.paths)) for row in old], new)
        free = (slot for slot in count(1) if all(row.slot != slot for row in known))
        rows = [
            old[kept[index]]
            if index in kept
            else PublishedPart(conversation=self._conversation, slot=next(free))
            for index in range(len(commits))
        ]
        with transaction.atomic():
            locking.renew(self._conversation)
            self._conversation.published.update(place=None)
            for place, (row, commit, likeness) in enumerate(zip(rows, commits, new, strict=True), 1):
                row.place, row.title, row.key = place, commit.part.title, likeness.key
                row.paths, row.pushed = sorted(likeness.paths), sorted({*row.pushed, commit.sha})
                row.save()
        return rows, [row for index, row in enumerate(old) if index not in kept.values()]

    def draft_of(self, row: PublishedPart) -> replies.Pull | None:
        """The open pull request of its branch."""
        if row.slot not in self._drafts:
            head = f"{self._github.link.full_name.partition('/')[0]}:{row.branch}"
            listed = self._github.all("pulls", replies.Pull, state="open", head=head)
            found = next((each for each in listed if each.own_branch == row.branch), None)
            if found and found.user.login != self._github.login:
                raise NotPublished(
                    f"someone else has opened #{found.number} from {row.branch}; close it first"
                )
            self._note(row, found)
        return self._drafts[row.slot]

    def open(self, row: PublishedPart, **fields: str) -> None:
        self._write(row, "POST", "pulls", {**fields, "head": row.branch, "draft": True})

    def edit(self, row: PublishedPart, **fields: str) -> None:
        if draft := self.draft_of(row):
            present = {"title": draft.title, "body": draft.body, "base": draft.base.ref, "state": draft.state}
            if changed := {name: value for name, value in fields.items() if present[name] != value}:
                self._write(row, "PATCH", f"pulls/{draft.number}", {**changed})

    def push(self, git: Git, tips: dict[str, str]) -> None:
        locking.renew(self._conversation)
        try:
            pushing.push(self._github.link, git, tips)
        except GitError as error:
            raise NotPublished(f"the push failed: {error}") from None

    def wording(
        self, row: PublishedPart, commit: StackCommit, rows: Sequence[PublishedPart]
    ) -> dict[str, str]:
        context = {
            "pull": self._pull,
            "github": settings.OPWATCH_GITHUB_URL.rstrip("/"),
            "commit": commit,
            "this": row,
            "rows": rows,
        }
        title = f"[{row.place}/{len(rows)}] {row.title}"[:_LONGEST_TITLE].strip()
        return {"title": title, "body": render(self._github.link, "part.md", context)}

    def _check(self, row: PublishedPart, keys: set[str]) -> None:
        draft = None if row.merged else self.draft_of(row)
        if draft and draft.head.sha not in row.pushed:
            raise NotPublished(
                f"someone has pushed to #{draft.number}, and that would be lost; "
                f"bring it into #{self._pull.number} and close #{draft.number}"
            )
        if row.number and not (draft or row.merged):
            row.merged = self._github.get(f"pulls/{row.number}", replies.Pull).merged_at is not None
            row.save(update_fields=["merged"])
        if row.merged and row.key in keys:
            raise NotPublished(f"#{row.number} has been merged; bring #{self._pull.number} up to date first")

    def _write(self, row: PublishedPart, verb: str, path: str, body: dict[str, object]) -> None:
        locking.renew(self._conversation)
        self._note(row, read(replies.Pull, self._github.send(verb, path, body)))

    def _note(self, row: PublishedPart, draft: replies.Pull | None) -> None:
        self._drafts[row.slot] = draft
        if draft and row.number != draft.number:
            row.number = draft.number
            row.save(update_fields=["number"])
