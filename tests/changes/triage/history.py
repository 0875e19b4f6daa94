"""Real commits at one git call each, since the rules have hundreds of cases."""

from changes.git import Git
from changes.triage.examining import examine, standing
from tests.repos import Repo


class History:
    def __init__(self, path):
        self.repo = Repo.create(path)
        self.git = Git(path / ".git")

    def commit(self, files, *parents, message="Change"):
        """`files` maps a path to its content; None deletes it."""
        script = [
            b"commit refs/heads/latest\nmark :1\ncommitter T <t@example.com> 1 +0000",
            _data(message),
            *(f"{word} {sha}".encode() for word, sha in zip(("from", "merge"), parents, strict=False)),
        ]
        for path, content in files.items():
            script.append(
                f"D {path}".encode()
                if content is None
                else f"M 644 inline {path}\n".encode() + _data(content)
            )
        return self.repo.git(
            "-c",
            "core.fsync=none",
            "fast-import",
            "--quiet",
            "--force",
            stdin=b"\n".join([*script, b"", b"get-mark :1\n"]),
        )

    def findings(self, before, after, **options):
        base = self.commit(before)
        return examine(self.git, base, self.commit(after, base), **options)

    def edited(self, path, old, new, *, beside=None):
        """The rule and the line of each finding. `old` is None for a new file."""
        found = self.findings({**(beside or {}), **({} if old is None else {path: old})}, {path: new})
        assert {each.path for each in found} <= {path}
        return [(each.rule, each.line) for each in found]

    def stands(self, before, after, *later):
        """Whether the change's first finding stands after each later step."""
        base = self.commit(before)
        head = at = self.commit(after, base)
        first = examine(self.git, base, head)[:1]
        assert first
        return [bool(standing(self.git, first, head, at := self.commit(files, at))) for files in later]


def _data(content):
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s" % (len(raw), raw)
