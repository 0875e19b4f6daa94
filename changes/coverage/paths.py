"""Finding a report's files in the repository. It names them as they lay where the tests ran."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from changes.coverage.reports import Report

MOST_ROOTS = 20
_DEEPEST = 40


class Locator:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            for ending in _endings(path)[1:]:
                self._by_ending[ending].append(path)

    def find(self, reported: str, roots: Iterable[str] = ()) -> str | None:
        """None for a file from elsewhere, and for one that could be either of two."""
        name = posixpath.normpath(reported.replace("\\", "/"))
        whole = [posixpath.normpath(posixpath.join(root.replace("\\", "/"), name)) for root in roots]
        placed = filter(None, map(self._under_some_folder, [*whole, name]))
        return max(placed, key=lambda path: path.count("/"), default=None) or self._only(name)

    def _under_some_folder(self, name: str) -> str | None:
        for ending in _endings(name):
            if ending in self._paths and ("/" in ending or not _is_installed(name)):
                return ending
            # An installed package lacks the repository's outer folder, such as `python/` or `src/`.
            outer = [path for path in self._by_ending.get(ending, ()) if path.partition("/")[2] == ending]
            if len(outer) == 1 and "/" in ending:
                return outer[0]
        return None

    def _only(self, ending: str) -> str | None:
        found = self._by_ending.get(ending, ())
        return found[0] if len(found) == 1 else None


def locate(report: Report, paths: Iterable[str]) -> tuple[dict[str, dict[int, bool]], list[str]]:
    """The report's lines by their path in the repository, and the files that it does not hold."""
    locator = Locator(paths)
    strangers = []
    located: dict[str, dict[int, bool]] = {}
    for name, lines in report.files.items():
        if path := locator.find(name, report.roots[:MOST_ROOTS]):
            known = located.setdefault(path, {})
            known.update({line: ran or known.get(line, False) for line, ran in lines.items()})
        else:
            strangers.append(name)
    return located, strangers


def _endings(path: str) -> list[str]:
    """Longest first."""
    parts = path.rsplit("/", _DEEPEST)
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _is_installed(name: str) -> bool:
    """Some library's `setup.py` is not the repository's."""
    return name.startswith("/usr/include/") or "-packages/" in name or "/lib/python" in name
