"""Puts the framework on the import path and takes Opwatch off it."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

OUR_PACKAGES = ("bot", "changes", "dashboard", "opcheck", "opwatch", "runner")


class HideOpwatch:
    """For when Opwatch shares site-packages with the framework. A namesake elsewhere is still found."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in OUR_PACKAGES:
            return None
        if spec := PathFinder.find_spec(name, [entry for entry in sys.path if not _holds_opwatch(entry)]):
            return spec
        if PathFinder.find_spec(name):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return None


def isolate(paths: Sequence[str]) -> None:
    harness_folder = Path(__file__).resolve().parent.parent
    others = [
        entry
        for entry in sys.path
        if Path(entry).resolve() != harness_folder
        and not (_holds_opwatch(entry) and Path(entry, "pyproject.toml").exists())
    ]
    sys.path[:] = [*paths, *others]
    sys.meta_path.insert(0, HideOpwatch)


def _holds_opwatch(entry: str) -> bool:
    return Path(entry, "opcheck", "running", "harness", "isolation.py").exists()
