"""The commits that a change says it undoes."""

import re

from changes.commits import read_commits
from changes.git import Git

_MOST_REVERTED = 10
_SEARCHED_COMMITS = 3000
_BY_SHA = re.compile(r"\breverts commit ([0-9a-f]{7,64})\b", re.IGNORECASE)
_REVERT = re.compile(r"(?:\[[^\]]*\]|【[^】]*】|\W)*+(?:revert|回滚|回退)", re.IGNORECASE)
_NUMBER = re.compile(r"#(\d{1,9})\b", re.ASCII)


def reverted(git: Git, base: str, head: str) -> list[str]:
    """Only commits of `base`: what a change does and undoes itself is not in its diff."""
    commits = read_commits(git, head, exclude=[base]).values()
    named = [sha for commit in commits for sha in _BY_SHA.findall(commit.body)][:_MOST_REVERTED]
    found = [sha for sha in map(git.resolve, named) if sha and git.merge_base(sha, base) == sha]
    subjects = [commit.subject for commit in commits if _REVERT.match(commit.subject)]
    if subjects and not found:
        numbers = {number for subject in subjects for number in _NUMBER.findall(subject)}
        titles = {subject.partition('"')[2].rpartition('"')[0] for subject in subjects} - {""}
        recent = git("log", "--first-parent", f"-{_SEARCHED_COMMITS}", "--format=%H %s", base, "--")
        for line in recent.decode(errors="backslashreplace").split("\n"):
            sha, _, subject = line.partition(" ")
            if subject in titles or numbers.intersection(_NUMBER.findall(subject)[-1:]):
                found.append(sha)
    return list(dict.fromkeys(found))[:_MOST_REVERTED]
