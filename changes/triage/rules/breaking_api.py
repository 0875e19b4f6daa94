"""A public Python API changes so that a call which worked no longer does.

It reports a public name that is removed or no longer exported, and a parameter that is removed, renamed,
reordered or made required. A name is public if an `__all__` lists it, or importing the top package leads to
it. In a package that declares no exports, every name without a leading underscore is. It leaves alone
deprecated names, aliases, a trailing `name=None` that moves, and scripts outside any package.
"""

import re
from collections.abc import Iterator
from posixpath import dirname, join
from typing import NamedTuple

from changes.triage.change import Change, File
from changes.triage.exports import Exports, Reach, names_in
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.places import is_library
from changes.triage.sharing import shared
from changes.triage.signatures import (
    Signature,
    decorators_of,
    described,
    docstring_of,
    offset_of,
    signature_of,
)
from changes.triage.source import Source, squeezed
from changes.triage.suites import bases_of
from changes.triage.wording import quoted

RULE = "breaking-api"

_TARGET = re.compile(r"(?:self\.)?(\w++)\s*+(?::[^=\n]*+)?=(?!=)")
_PUBLIC_PACKAGE = re.compile(r"([^_/][^/]*/)+__init__\.py")
_ACCESSOR = re.compile(r"\.(setter|deleter)|overload")
_EXEMPT = re.compile(rf"deprecat|{_ACCESSOR.pattern}")
_MOST_USERS = 200
_SAID = {
    "removed": ("{api} is removed. Keep it as a deprecated alias for a release.",
                "{api} 被删除了。请保留一个版本并标记为废弃。"),
    "unexported": ("{api} is no longer exported here. Keep it as a deprecated alias for a release.",
                   "{api} 不再从这里导出。请保留一个版本并标记为废弃。"),
    "lost": ("{api} no longer takes {name}, so calls that pass it break. Keep accepting it for a release.",
             "{api} 不再接受 {name}，传入它的调用会出错。请继续兼容一个版本。"),
    "required": ("{api} now requires {name}, so existing calls break. Give it a default.",
                 "{api} 现在必须传入 {name}，已有的调用会出错。请给它一个默认值。"),
    "moved": ("{api} no longer takes {name} at the same position, so positional calls break. Keep the order, "
              "and add parameters at the end.",
              "{api} 的参数 {name} 位置变了，按位置传参的调用会出错。请保持顺序，把新参数加在最后。"),
}  # fmt: skip


class Break(NamedTuple):
    kind: str
    parameter: str = ""
    position: int = 0


def find(change: Change) -> Iterator[Finding]:
    files = [file for file in change.files if file.path.endswith(".py") and is_library(file.old.path)]
    exports = Exports(change.base)
    arrivals = {
        name: (file.new, definition)
        for file in files
        for name, definition in file.new.outline.definitions.items()
        if name not in file.old.outline.definitions
    }
    reported = set()
    for file in files:
        for finding in _in_definitions(change, exports, file, arrivals):
            reported.add(finding.subject.partition(" ")[0])
            yield finding
    for file in files:
        if file.status == "M" and file.removed and _PUBLIC_PACKAGE.fullmatch(file.path):
            yield from _unexported(exports, file, reported)


def stands(finding: Finding, later: Later) -> bool:
    name, kind, parameter, position = finding.subject.split(" ")
    if kind in ("removed", "unexported"):
        source = later.now.get(finding.path)
        return not (source and _binds(source, name))
    for source in later.homes(finding, name):
        function = source.outline.definitions.get(name)
        if function and (signature := signature_of(source, function)):
            if kind == "moved":
                return signature.positional[int(position) :][:1] != (parameter,)
            if kind == "required":
                return parameter in signature.required
            return parameter not in signature.by_name and not _absorbs(source, function, signature, parameter)
    return True


def _in_definitions(
    change: Change, exports: Exports, file: File, arrivals: dict[str, tuple[Source, Statement]]
) -> Iterator[Finding]:
    before, after = file.old.outline.definitions, file.new.outline.definitions
    for name, old in before.items():
        owner = name.rpartition(".")[0]
        if owner and (owner not in before or before[owner].kind != "class"):
            continue
        source, new = (file.new, after[name]) if name in after else arrivals.get(name, (file.new, None))
        if new and (old.kind != "def" or squeezed(file.old.said(old)) == squeezed(source.said(new))):
            continue
        if not _is_relied_on(exports, file.old, name) or (
            new and _ACCESSOR.search(decorators_of(source, new))
        ):
            continue
        if new:
            if found := _first_break(file.old, old, source, new):
                line = source.line_at(offset_of(source, new, found.parameter))
                yield _finding(source.path, line, name, found)
        elif _is_missed(file, owner, old) and not _lives_on(change, exports, file, name):
            yield _finding(file.path, file.place_of(file.old.line_at(old.start)), name, Break("removed"))


def _is_missed(file: File, owner: str, definition: Statement) -> bool:
    """A method is only from a class that stays one. Without its own constructor, a class still has one."""
    if not owner:
        return True
    now = file.new.outline.definitions.get(owner)
    return now is not None and now.kind == "class" and definition.name != "__init__"


def _is_relied_on(exports: Exports, source: Source, name: str) -> bool:
    definitions = source.outline.definitions
    definition, outermost = definitions[name], definitions[name.partition(".")[0]]
    if _EXEMPT.search(decorators_of(source, definition) + decorators_of(source, outermost)):
        return False
    reach = exports.reach(source, name)
    is_constructor = definition.name == "__init__"
    docstring = docstring_of(source, outermost if is_constructor else definition)
    if reach is Reach.DECLARED:
        return (
            definition is outermost
            or is_constructor
            or bool(docstring)
            or not docstring_of(source, outermost)
        )
    return reach is Reach.IMPORTED and (">>>" in docstring or described(docstring) is not None)


def _first_break(old_source: Source, old: Statement, source: Source, new: Statement) -> Break | None:
    before, after = signature_of(old_source, old), signature_of(source, new)
    if not (before and after):
        return None
    for name in before.by_name:
        if name not in after.by_name and not name.startswith("_") and not _absorbs(source, new, after, name):
            return Break("lost", name)
    for index, name in enumerate(after.names):
        renamed = index < len(before.positional) and before.positional[index] not in after.names
        passed_through = name not in before.names and (before.more_positional or before.more_by_name)
        if name in after.required and name not in before.required and not (renamed or passed_through):
            return Break("required", name)
    for index, name in enumerate(before.positional):
        now = after.positional[index] if index < len(after.positional) else None
        stays = now == name or (name not in after.names if now else after.more_positional)
        # A trailing `name` labels an op for debugging. It is kept last by convention, and passed by keyword.
        if not stays and not (name == "name" and name not in before.required) and not name.startswith("_"):
            return Break("moved", name, index)
    return None


def _absorbs(source: Source, function: Statement, signature: Signature, name: str) -> bool:
    return signature.more_by_name or bool(
        re.search(rf"\b{re.escape(name)}\b", decorators_of(source, function))
    )


def _lives_on(change: Change, exports: Exports, file: File, name: str) -> bool:
    """As an import, an alias, a compiled function or an inherited method."""
    if _binds(file.new, name) or "def __getattr__" in file.added:
        return True
    packages = exports.packages(file.old.path)
    if "." in name:
        return _may_be_inherited(change, file, name, dirname(next(iter(packages), file.path)))
    now = Exports(change.head).packages(file.path)
    return any(
        name in names.origins and now[path].origins.get(name) not in (None, names.origins[name])
        for path, names in packages.items()
        if path in now
    )


def _may_be_inherited(change: Change, file: File, name: str, package: str) -> bool:
    owner, _, method = name.rpartition(".")
    if set(bases_of(file.new, file.new.outline.definitions[owner])) <= {"object", "abc", "ABC"}:
        return method in _patched_in(change)
    if method.startswith("__") or not change.head.can_search:
        return True
    users = change.head.containing(method, [f":(glob){join(package, '**/*.py')}"])
    defines = re.compile(rf"def {method}\b|\b{method} = ")
    return any(defines.search(each.code) for each in change.head.read(users[:_MOST_USERS]).values())


@shared
def _patched_in(change: Change) -> set[str]:
    """The names that the change may set on a class from outside."""
    found = (re.findall(r"""\.(\w++) *=|["'](\w++)["']""", file.added) for file in change.files)
    return {attribute or string for each in found for attribute, string in each}


def _binds(source: Source, name: str) -> bool:
    if name in source.outline.definitions or name in _assigned(source):
        return True
    names = names_in(source)
    return "." not in name and (name in names.origins or bool(names.starred))


@shared
def _assigned(source: Source) -> set[str]:
    """Dotted, as definitions are."""
    return {
        f"{statement.scope.removesuffix('.__init__')}.{target[1]}".lstrip(".")
        for statement in source.outline.statements
        if (target := _TARGET.match(source.code, statement.start, statement.end))
    }


def _unexported(exports: Exports, file: File, reported: set[str]) -> Iterator[Finding]:
    before, after = names_in(file.old), names_in(file.new)
    if before.declared is not None:
        offered = before.declared
    elif next(iter(exports.packages(file.path)), None) == file.path:
        package = dirname(file.path).rpartition("/")[2]
        offered = {name for name, origin in before.origins.items() if origin.startswith((".", f"{package}."))}
    else:
        return
    for name in sorted(offered - reported):
        if (
            name.startswith("_")
            or name not in before.origins
            or name in after.origins
            or _binds(file.new, name)
        ):
            continue
        if "__getattr__" not in file.new.code and (found := re.search(rf"\b{name}\b", file.old.code)):
            yield _finding(
                file.path, file.place_of(file.old.line_at(found.start())), name, Break("unexported")
            )


def _finding(path: str, line: int, name: str, found: Break) -> Finding:
    api = quoted(name.removesuffix(".__init__"))
    message, message_zh = (each.format(api=api, name=quoted(found.parameter)) for each in _SAID[found.kind])
    subject = f"{name} {found.kind} {found.parameter[:200]} {found.position}"
    return Finding(RULE, path, line, message, message_zh, subject, 72)
