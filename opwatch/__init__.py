"""The Django project: settings, root URLs, the server's Celery app and the entry point."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class _OwnPackages:
    """A framework's checkout, as the working folder or on PYTHONPATH, may hold namesakes of these."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        ours = name in ("bot", "changes", "dashboard", "opcheck", "runner")
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])]) if ours else None


sys.meta_path.insert(0, _OwnPackages)
