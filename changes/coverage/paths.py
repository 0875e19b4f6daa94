"""Finding a report's files in the repository. It names them as they lay where the tests ran."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from changes.coverage.file_lines import FileLines
from changes.coverage.reports import Report

MOST_ROOTS = 20
_DEEPEST = 40
_OTHERS_CODE = re.compile(
    r"(?:^|/)(?:(?:third|3rd)[_-]?party|_?vendor(?:ed)?|extern(?:als?)?|_?deps|node_modules|\w+-packages/[^/]+)(?=/)",
    re.IGNORECASE,
)


class Locator:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            for ending in _endings(path)[1:]:
                self._by_ending[ending].append(path)

    def find(self, reported: str, roots: Iterable[str] = ()) -> str | None:
        """None for a file from elsewhere, and for one that could be either of two."""
        name = _normal(reported)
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


def locate(report: Report, paths: Iterable[str]) -> tuple[dict[str, FileLines], list[str]]:
    """The report's lines by their path in the repository, and the files that it does not hold."""
    locator = Locator(paths)
    found = {name: path for name in report.files if (path := locator.find(name, report.roots[:MOST_ROOTS]))}
    own = _without_namesakes(report, found)
    copies = defaultdict(list)
    for name, path in own.items():
        copies[path].append(report.files[name])
    located = {path: FileLines.merged(each) for path, each in copies.items()}
    return located, [name for name in report.files if name not in own]


def _without_namesakes(report: Report, found: Mapping[str, str]) -> dict[str, str]:
    """A dependency's `lib/util.py` ends as the repository's does. The folders that they lie in tell which."""
    folders = {name: _folder_of(name, path) for name, path in found.items()}
    foreign = {folder: len(_OTHERS_CODE.findall(folder)) for folder in folders.values()}
    # The checkout itself may lie under a `third_party`, but a relative name begins inside it.
    least = min(foreign.values(), default=0)
    names = [name for name, at in folders.items() if foreign[at] <= (least if _is_absolute(at) else 0)]
    sizes = Counter(folders[name] for name in names)
    best: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (-sizes[folders[name]], folders[name].count("/"))):
        best.setdefault(found[name], name)

    def is_a_copy(name: str, of: str) -> bool:
        """As in the checkouts of two CI jobs, or in the installed package."""
        one, other = folders[name], folders[of]
        is_beside = one.count("/") == other.count("/") or _is_installed(one) != _is_installed(other)
        return one == other or (is_beside and report.files[name].keys() == report.files[of].keys())

    return {name: found[name] for name in names if is_a_copy(name, best[found[name]])}


def _folder_of(reported: str, path: str) -> str:
    """What comes before the ending that the two share."""
    name = _normal(reported)
    shared = set(_endings(path))
    return name.removesuffix(next((each for each in _endings(name) if each in shared), ""))


def _normal(reported: str) -> str:
    return posixpath.normpath(reported.replace("\\", "/"))


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or name[1:3] == ":/"


def _endings(path: str) -> list[str]:
    """Longest first."""
    parts = path.rsplit("/", _DEEPEST)
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _is_installed(name: str) -> bool:
    """Some library's `setup.py` is not the repository's."""
    return name.startswith("/usr/include/") or "-packages/" in name or "/lib/python" in name
