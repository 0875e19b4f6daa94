"""Histories with a trunk and a release branch, in which each commit comes a day after the last."""

from itertools import count

RELEASE = "release/1.0"


def code(name):
    return "".join(f"{name} = line {number}\n" for number in range(4))


class History:
    def __init__(self, repo):
        self.repo, self._days = repo, count()
        self.land("Start", {"shared.py": code("shared")})
        repo.git("branch", RELEASE)

    def dates(self):
        now = f"{1_700_000_000 + 86400 * next(self._days)} +0000"
        return {"GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now}

    def land(self, message, files, branch="main"):
        self._switch(branch)
        return self.repo.commit(message, files, **self.dates())

    def add(self, message, name, branch="main"):
        return self.land(message, {f"{name}.py": code(name)}, branch)

    def pick(self, message, *commits, branch=RELEASE):
        """As one new commit, which keeps nothing of theirs but the patches."""
        self._switch(branch)
        self.repo.git("cherry-pick", "--no-commit", *commits)
        return self.land(message, {}, branch)

    def undo(self, message, commit, branch="main"):
        self._switch(branch)
        self.repo.git("revert", "--no-commit", commit)
        return self.land(message, {}, branch)

    def _switch(self, branch):
        if self.repo.git("branch", "--show-current") != branch:
            self.repo.git("checkout", branch)
