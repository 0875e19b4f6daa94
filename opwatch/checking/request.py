"""What the contributor asked about, read and checked before any work starts."""

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

from dashboard.config import load_config
from dashboard.coverage.revisions import commit_named
from dashboard.ingest.settings_file import read_ops_file, read_settings
from opcheck.core.errors import BadInput
from opwatch.checking.clone import Clone
from opwatch.checking.snapshot import Store
from runner.cli import interpreter_path
from runner.environment import fingerprint


@dataclass(frozen=True)
class Settings:
    """The texts that `ingest` would store."""

    overrides: str = ""
    adapter: str = ""
    ops_file: str = ""
    files: tuple[Path, ...] = ()

    @classmethod
    def read(cls, path: Path | None) -> "Settings":
        if path is None:
            return cls()
        overrides, adapter = read_settings(path)
        config = load_config("custom", overrides)
        named = (path.parent / Path(each).expanduser() for each in (config.adapter, config.ops_file) if each)
        files = tuple(each.resolve() for each in (path, *named))
        return cls(overrides, adapter, read_ops_file(path, overrides), files)


@dataclass(frozen=True)
class Request:
    options: Namespace
    clone: Clone
    settings: Settings
    python: str | None
    base_name: str
    base: str
    head: str
    has_edits: bool = False

    @classmethod
    def of(cls, options: Namespace) -> "Request":
        if options.all and (options.keyword or options.op):
            raise BadInput("--all cannot be combined with -k or --op")
        clone = Clone.find(options.repo)
        head = commit_named(clone.git, "HEAD" if options.head is None else options.head)
        base_name = clone.default_base(head) if options.base is None else options.base
        base = commit_named(clone.git, base_name)
        settings = Settings.read(options.config)
        if python := options.python and interpreter_path(options.python):
            fingerprint(python)
        return cls(options, clone, settings, python, base_name, base, head)

    @property
    def own_files(self) -> set[str]:
        """Those of the settings that lie in the clone. They are no part of the framework."""
        top = self.clone.top
        return {
            str(each.relative_to(top)) for each in self.settings.files if top and each.is_relative_to(top)
        }

    def settled_in(self, store: Store) -> "Request":
        """With the two commits to run. What the base has gained since they parted is left out."""
        git, head = store.git, self.head
        if self.options.head is None and self.clone.top:
            head = store.snapshot(self.clone, head, left_out=self.own_files)
        if (fork := git.merge_base(self.base, head)) is None:
            cure = ": fetch more of this shallow clone's history" if git.shallow_boundary() else ""
            raise BadInput(f"the change shares no commit with {self.base_name!r}{cure}")
        if fork == head:
            raise BadInput(
                f"no change to check: {self.base_name!r} has it all. Name an older BASE, as HEAD~1"
            )
        return replace(self, base=fork, head=head, has_edits=head != self.head)
