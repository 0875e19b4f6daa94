"""Real git repositories, made commit by commit."""

import os
import subprocess
from pathlib import Path

ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "'maintenance.auto=false'",  # one more process for each commit
    "GIT_AUTHOR_NAME": "Test author",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "Test committer",
    "GIT_COMMITTER_EMAIL": "committer@example.com",
}


class Repo:
    def __init__(self, path: Path):
        self.path = path

    @classmethod
    def create(cls, path: Path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--initial-branch=main")
        with (path / ".git" / "config").open("a") as config:
            config.write("[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
        return repo

    def git(self, *args, stdin=None, **env) -> str:
        done = subprocess.run(["git", *args], cwd=self.path, env=ENV | env, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def commit(self, message, files=None, **env) -> str:
        """`files` maps a path, as text or bytes, to its content; None deletes it."""
        for name, content in (files or {}).items():
            path = self.path / os.fsdecode(name)
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git(
            "commit", "--allow-empty", "--allow-empty-message", "--file=-", stdin=os.fsencode(message), **env
        )
        return self.head

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def clone(self, path: Path, *options):
        self.git("clone", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def lose(self, revision: str):
        """Delete a loose object, as from a copy that leaves out large files."""
        sha = self.git("rev-parse", revision)
        (self.path / ".git" / "objects" / sha[:2] / sha[2:]).unlink()
