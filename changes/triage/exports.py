"""Which Python names a package offers to its users."""

import ast
import re
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import dropwhile
from posixpath import basename, dirname

from changes.split.paths import folders
from changes.triage.places import is_library
from changes.triage.sharing import shared
from changes.triage.signatures import parsed
from changes.triage.snapshot import Snapshot
from changes.triage.source import Source


class Reach(IntEnum):
    PRIVATE = 0
    CONVENTIONAL = 1
    """No underscore hides it, in a package that does not list it."""
    IMPORTED = 2
    """A subpackage without an `__all__` imports it, or its module."""
    DECLARED = 3
    """It is in an `__all__`, or the top package imports it."""


@dataclass
class Names:
    """What a module binds by importing."""

    declared: set[str] | None = None
    origins: dict[str, str] = field(default_factory=dict)
    """The dotted module, as it is written, and the name in it."""
    starred: list[str] = field(default_factory=list)


@shared
def names_in(source: Source) -> Names:
    names = Names()
    for statement in source.outline.statements:
        if (
            not source.code.startswith(("from ", "import ", "__all__"), statement.start)
            or statement.definition
        ):
            continue
        text = source.bare[statement.start : statement.end]
        if text.startswith("__all__"):
            names.declared = (names.declared or set()) | set(re.findall(r"""["'](\w+)["']""", text))
        elif isinstance(node := parsed(text), ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            for alias in node.names:
                if alias.name == "*":
                    names.starred.append(module)
                else:
                    names.origins[alias.asname or alias.name] = f"{module}.{alias.name}"
        elif isinstance(node, ast.Import):
            names.origins |= {each.asname or each.name.rpartition(".")[2]: each.name for each in node.names}
    return names


class Exports:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def packages(self, path: str) -> dict[str, Names]:
        """The `__init__.py` of each package that holds the file, outermost first.

        An empty one above the rest only marks a folder of sources.
        """
        found = self._snapshot.read(f"{folder}/__init__.py" for folder in folders(path))
        packages = [(path, names_in(source)) for path, source in found.items()]
        return dict(list(dropwhile(lambda package: package[1] == Names(), packages)) or packages)

    def reach(self, source: Source, dotted: str) -> Reach:
        """Of a function, a class or a method that `source` defines."""
        name, *members = dotted.split(".")
        if not is_library(source.path) or any(map(_is_hidden, members)) or name.startswith("_"):
            return Reach.PRIVATE
        own, packages = names_in(source), self.packages(source.path)
        if not packages and source.path.count("/") > 1:
            return Reach.PRIVATE  # a script deep in the tree, which no import reaches
        reach = max((self._through(path, source, name) for path in packages), default=Reach.PRIVATE)
        if reach is Reach.IMPORTED and not _is_entered(packages):
            reach = Reach.CONVENTIONAL
        if any(map(_is_hidden, source.path.removesuffix(".py").split("/"))):
            return reach
        if own.declared is not None:
            return Reach.DECLARED if name in own.declared else reach
        if not any(each.declared is not None or each.origins for each in packages.values()):
            return Reach.DECLARED  # nothing says what is public but underscores
        return max(reach, Reach.CONVENTIONAL)

    def _through(self, package: str, source: Source, name: str) -> Reach:
        if any(map(_is_hidden, dirname(package).split("/"))):
            return Reach.PRIVATE
        packages = self.packages(source.path)
        names, own = packages[package], names_in(source).declared
        route = set(source.path.removesuffix(".py").split("/"))
        offered = {alias for alias, origin in names.origins.items() if _comes_from(origin, name, route)}
        starred = any(each.rpartition(".")[2] in route for each in names.starred)
        if package == source.path or (starred and (own is None or name in own)):
            offered.add(name)
        if names.declared and (offered & names.declared):
            return Reach.DECLARED
        if offered and not all(map(_is_hidden, offered)):
            is_top = package == next(iter(packages))
            if names.declared is not None:
                return Reach.CONVENTIONAL
            return Reach.DECLARED if is_top else Reach.IMPORTED
        module = source.path.removesuffix(".py").rpartition("/")[2]
        by_module = (
            own is None
            and names.declared is None
            and module in names.origins
            and dirname(package) == dirname(source.path)
        )
        return Reach.IMPORTED if by_module else Reach.PRIVATE


def _is_entered(packages: dict[str, Names]) -> bool:
    """Whether importing the top package leads down to the last one."""
    entered: set[str] = set()
    for depth, (path, names) in enumerate(packages.items()):
        if depth and basename(dirname(path)) not in entered:
            return False
        entered.update(
            part for origin in (*names.origins.values(), *names.starred) for part in origin.split(".")
        )
    return True


def _comes_from(origin: str, name: str, route: set[str]) -> bool:
    module, _, imported = origin.rpartition(".")
    return imported == name and module.rpartition(".")[2] in route


def _is_hidden(name: str) -> bool:
    return name.startswith("_") and name not in ("__init__", "__call__", "__new__")
