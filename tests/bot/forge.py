"""The state of a made-up GitHub repository, and what people can do to it. Its commits are real."""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.repos import Repo

MAINTAINER, REVIEWER, STRANGER = "a-maintainer", "a-reviewer", "a-stranger"


@dataclass
class Pull:
    number: int
    title: str
    user: str | None
    head: str = ""
    base: str = "main"
    state: str = "open"
    fork: str | None = ""
    """The owner of the head's repository: empty for this one, None once it is deleted."""
    draft: bool = False
    labels: list = field(default_factory=list)
    updated_at: datetime | None = None
    merged_at: datetime | None = None
    merge_sha: str | None = None
    body: str | None = None
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    requested: list = field(default_factory=list)
    mergeable: bool = True
    mergeable_state: str = "clean"
    computing: int = 0
    """How many more times GitHub answers that it does not know whether it can be merged."""
    branch: str = ""
    """The head's, where a test needs it as a real branch."""
    closed_at: datetime | None = None


class Forge:
    """Ids are past 2³², as GitHub's are. `events` gathers the webhooks that GitHub would send."""

    id = 2**33

    def __init__(self, repo: Repo):
        self.repo = repo
        self.name = "owner/project"
        self.pulls, self.comments, self.check_runs = {}, {}, {}
        self.statuses, self.reactions, self.reviews, self.events = [], [], [], []
        self.line_comments, self.other_runs, self.other_statuses, self.timeline = [], [], [], []
        self.suites = {}
        self.ids = itertools.count(2**34)
        self._clock = datetime.min.replace(tzinfo=UTC)

    def now(self):
        """In whole seconds, and later at each call."""
        self._clock = max(self._clock, datetime.now(UTC).replace(microsecond=0)) + timedelta(seconds=1)
        return self._clock

    def open(self, files, user=MAINTAINER, title="A proposal", **fields):
        pull = Pull(len(self.pulls) + 1, title, user, **fields)
        self.pulls[pull.number] = pull
        self.push(pull, files, action="opened")
        return pull

    def push(self, pull, files, on=None, action="synchronize"):
        """A commit on `on`. By default that is the base branch, which makes it a force-push."""
        message = f"Work {next(self.ids)}"
        stream = (
            f"commit refs/pull/{pull.number}/head\ncommitter A <a@example.com> now\n"
            f"data {len(message)}\n{message}\nfrom {on or f'refs/heads/{pull.base}'}^0\n"
        )
        for path, text in files.items():
            stream += f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
        self.repo.git("fast-import", "--force", "--date-format=now", stdin=stream.encode())
        self.change(pull, action, head=self.repo.git("rev-parse", f"refs/pull/{pull.number}/head"))
        if pull.branch:
            self.repo.git("update-ref", f"refs/heads/{pull.branch}", pull.head)
        return pull.head

    def ghstack(self, *files):
        """A pull request for each, bottom first. A base is a commit with the files of the head below."""
        pulls, below = [], "main"
        for each in files:
            base = f"gh/{MAINTAINER}/{len(self.pulls) + 1}/base"
            commit = (
                self.repo.git("commit-tree", "-p", "main", "-m", base, f"{below}^{{tree}}")
                if pulls
                else below
            )
            self.repo.git("update-ref", f"refs/heads/{base}", commit)
            pulls.append(self.open(each, base=base))
            below = pulls[-1].head
        for pull in pulls:
            lines = [f"* {'__->__ ' * (each is pull)}#{each.number}" for each in reversed(pulls)]
            self.change(pull, "edited", body="\r\n".join(["Stack from ghstack (oldest at bottom):", *lines]))
        return pulls

    def change(self, pull, action, **fields):
        vars(pull).update(fields, updated_at=self.now())
        if "state" in fields:
            pull.closed_at = pull.updated_at if pull.state == "closed" else None
        self.announce("pull_request", action=action, pull_request={"number": pull.number})

    def merge(self, pull, rebase=False):
        if rebase:
            self.repo.git("cherry-pick", f"HEAD..{pull.head}")
        else:
            self.repo.git("merge", "--squash", pull.head)
            self.repo.commit(f"{pull.title} (#{pull.number})")
        self.change(pull, "closed", state="closed", merged_at=self.now(), merge_sha=self.repo.head)
        self.announce("push")

    def land(self, pull, subject=None):
        """As a merge bot does, which then closes it. To GitHub it is never merged."""
        self.repo.git("cherry-pick", "--no-commit", pull.head)
        trailer = f"Pull Request resolved: https://github.example/{self.name}/pull/{pull.number}"
        self.repo.commit(f"{subject or pull.title}\n\n{trailer}\nApproved by: {REVIEWER}")
        self.announce("push")
        return self.repo.head

    def enqueue(self, pull, behind=None):
        """Returns the merge group."""
        parent = behind["head_sha"] if behind else self.repo.head
        tree = self.repo.git("merge-tree", "--write-tree", parent, pull.head)
        sha = self.repo.git("commit-tree", "-p", parent, "-m", f"{pull.title} (#{pull.number})", tree)
        ref = f"refs/heads/gh-readonly-queue/{pull.base}/pr-{pull.number}-{parent}"
        self.repo.git("update-ref", ref, sha)
        group = {"head_sha": sha, "head_ref": ref, "base_sha": parent, "base_ref": f"refs/heads/{pull.base}"}
        self.announce("merge_group", action="checks_requested", merge_group=group)
        return group

    def dequeue(self, group, reason="dequeued"):
        self.repo.git("update-ref", "-d", group["head_ref"])
        self.announce("merge_group", action="destroyed", reason=reason, merge_group=group)

    def comment(self, pull, body, user=MAINTAINER):
        now, key = self.now(), next(self.ids)
        self.comments[key] = {
            "id": key,
            "pull": pull.number,
            "user": user,
            "body": body,
            "created": now,
            "updated": now,
        }
        pull.updated_at = now
        self._announce_comment("created", self.comments[key])
        return self.comments[key]

    def edit(self, comment, body):
        comment.update(body=body, updated=self.now())
        self.pulls[comment["pull"]].updated_at = comment["updated"]
        self._announce_comment("edited", comment)

    def _announce_comment(self, action, comment):
        issue = {"number": comment["pull"], "pull_request": {"url": ""}}
        self.announce("issue_comment", action=action, issue=issue, comment={"body": comment["body"]})

    def review(self, pull, state, user=REVIEWER, body=""):
        review = {"id": next(self.ids), "user": {"login": user}, "body": body, "state": state}
        review |= {"commit_id": pull.head, "submitted_at": f"{self.now():%FT%TZ}"}
        self.reviews.append((pull.number, review))
        pull.updated_at = self.now()
        self.announce("pull_request_review", action="submitted", pull_request={"number": pull.number})
        return review

    def comment_on(self, pull, path, line, body, user=REVIEWER, **fields):
        """Starts a thread. GitHub wraps each comment on lines in a review of its own."""
        said_at = self.review(pull, "COMMENTED", user)["submitted_at"]
        comment = {"path": path, "original_line": line, "side": "RIGHT", "original_commit_id": pull.head}
        comment |= fields | {"id": next(self.ids), "user": {"login": user}, "body": body}
        self.line_comments.append((pull.number, comment | {"created_at": said_at, "updated_at": said_at}))
        return comment

    def reply(self, pull, start, body, user=MAINTAINER):
        same = {key: value for key, value in start.items() if key not in ("path", "user", "body")}
        return self.comment_on(pull, start["path"], 0, body, user, **same, in_reply_to_id=start["id"])

    def start_workflow(self, sha):
        """Returns its check suite, which is new at each start."""
        key = next(self.ids)
        self.suites[key] = {"id": key, "head_sha": sha, "created_at": f"{self.now():%FT%TZ}"}
        return {"id": key}

    def run_check(self, sha, name, conclusion=None, **fields):
        """Another App's. Like a status, it does not count as an update of the pull request."""
        run = {"id": next(self.ids), "head_sha": sha, "name": name, "external_id": None, **fields}
        self.other_runs.append(run)
        self.move_check(run, conclusion)
        return run

    def move_check(self, run, conclusion):
        ended_at = conclusion and f"{max(self._clock, datetime.now(UTC)):%FT%TZ}"
        run.update(
            status="completed" if conclusion else "queued", conclusion=conclusion, completed_at=ended_at
        )
        told = {key: run[key] for key in ("head_sha", "name", "conclusion")}
        self.announce("check_run", action="completed" if conclusion else "created", check_run=told)

    def set_status(self, sha, context, state, **fields):
        self.other_statuses.append(
            (sha, {"id": next(self.ids), "context": context, "state": state, **fields})
        )
        self.announce("status", sha=sha, context=context, state=state)

    def label(self, pull, name, user=MAINTAINER, remove=False):
        event = "unlabeled" if remove else "labeled"
        self.timeline.append(
            (pull.number, {"event": event, "actor": {"login": user}, "label": {"name": name}})
        )
        self.change(
            pull, event, labels=[each for each in pull.labels if each != name] + [name] * (not remove)
        )

    def announce(self, event, **payload):
        payload |= {"repository": {"id": self.id, "full_name": self.name}}
        self.events.append((str(next(self.ids)), event, payload))

    def said_by(self, user, pull):
        return [
            each["body"]
            for each in self.comments.values()
            if (each["user"], each["pull"]) == (user, pull.number)
        ]
