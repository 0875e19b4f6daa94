"""Finding the framework's package among a repository's files, without running any."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from keyword import iskeyword
from pathlib import Path, PurePosixPath

from opcheck.core.errors import BadInput
from opcheck.ops import OPS
from opcheck.registry.python import squash
from opwatch.starter import vocabulary

_NO_FRAMEWORK = re.compile(
    r"tests?|testing|test_.*|.*_test|conftest|setup|noxfile|docs?|examples?|benchmarks?|scripts|tools"
    r"|extra|third_?party|vendor"
)
_DECLARATIONS = ("pyproject.toml", "setup.cfg", "setup.py")
_PROJECT_NAME = re.compile(r"""\bname\s*=\s*["']?([\w.-]+)""")
_DEFINITION = re.compile(r"^([ \t]*)(?:def|class) +(\w+)", re.MULTILINE)
_DEEPEST_ROOT = 2
_MOST_MODULES = 60


@dataclass(frozen=True)
class Package:
    name: str
    folder: str
    """Of the checkout, to put on the import path."""
    modules: tuple[str, ...] = ()
    """Those of its own that may hold ops or a tensor, the shallowest first."""
    ops: int = 0
    """How many names of ops it defines."""


def find_packages(top: Path, files: Sequence[str]) -> list[Package]:
    """The likeliest first: one that defines ops, then the project's namesake, then the one with the most."""
    sources = [PurePosixPath(each) for each in files if each.endswith(".py")]
    marked = {path.parent for path in sources if path.name == "__init__.py" and path.parent.name}
    declared = (name for each in _DECLARATIONS for name in _PROJECT_NAME.findall(_text(top / each))[:1])
    namesakes = {squash(re.sub(r"[.-]", "", name)) for name in declared}
    members = defaultdict(list)
    for path in sources:
        above = list(reversed(path.parents))[1:]
        root = next((each for each in above if each in marked or squash(each.name) in namesakes), None)
        inner = [each for each in above if root and each.is_relative_to(root) and each in marked]
        # A folder named after the project may only hold the package. With none inside, it is the package.
        members[next((each for each in inner if each.name == root.name), root) if root else path].append(path)
    found = [
        _package(top, root, own)
        for root, own in members.items()
        if len(root.parts) <= _DEEPEST_ROOT + 1 and _is_name(root.stem) and _may_be_framework(root.parts)
    ]
    return sorted(found, key=lambda each: (not each.ops, squash(each.name) not in namesakes, -each.ops))


def named_package(name: str, found: Iterable[Package]) -> Package:
    """One that is not among the files may still come of a build."""
    if not all(map(_is_name, name.split("."))):
        raise BadInput(f"{name!r} is not a name that Python could import")
    around = next((each for each in found if each.name == name.partition(".")[0]), Package(name, "."))
    own = tuple(each for each in around.modules if each.startswith(f"{name}."))
    return Package(name, around.folder, own)


def build_command(top: Path) -> str:
    """One that suits the project's files, to suggest. Empty where they show no way to build."""
    if (top / "setup.py").is_file():
        return "python setup.py build_ext --inplace"
    if "build-system" in _text(top / "pyproject.toml"):
        return 'python -m pip wheel --no-deps --wheel-dir "$OPWATCH_WHEEL_DIR" .'
    return "make" if (top / "Makefile").is_file() else ""


def _package(top: Path, root: PurePosixPath, files: Iterable[PurePosixPath]) -> Package:
    op_names = {name for op in OPS for name in vocabulary.op_names(op.name)}
    defined: set[str] = set()
    modules = []
    for path in sorted(files, key=lambda each: (len(each.parts), each)):
        parts = path.relative_to(root.parent).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        if not (all(map(_is_name, parts)) and _may_be_framework(parts)):
            continue
        definitions = _DEFINITION.findall(_text(top / path))
        defined |= {squash(name) for _, name in definitions} & op_names
        telling = (
            name in ("backward", "__add__") if indent else squash(name) in {*op_names, *vocabulary.MAKERS}
            for indent, name in definitions
        )
        is_public = not any(part.startswith("_") for part in parts[1:])
        if is_public and (parts[-1] in vocabulary.MODULES or any(telling)):
            modules.append(tuple(parts))
    # What a module defines is often meant to be used by way of its package.
    reached = {each[:end] for each in modules for end in range(2, len(each) + 1)}
    ordered = sorted(reached, key=lambda each: (len(each), each))[:_MOST_MODULES]
    return Package(root.stem, str(root.parent), tuple(map(".".join, ordered)), len(defined))


def _is_name(name: str) -> bool:
    return name.isidentifier() and not iskeyword(name)


def _may_be_framework(parts: Iterable[str]) -> bool:
    return not any(_NO_FRAMEWORK.fullmatch(part.removesuffix(".py").lower()) for part in parts)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
