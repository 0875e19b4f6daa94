"""A public Python API gains a parameter that its docstring's list of arguments omits.

It reports a new parameter of a public function or constructor, in Google, NumPy or Sphinx style. It leaves
alone docstrings that list no arguments, and old omissions.
"""

from collections.abc import Iterator

from changes.triage.change import Change, File
from changes.triage.exports import Exports, Reach
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.places import is_library
from changes.triage.signatures import described, docstring_of, offset_of, signature_of
from changes.triage.source import Language, Source
from changes.triage.wording import quoted

RULE = "undocumented-parameter"


def find(change: Change) -> Iterator[Finding]:
    files = [file for file in change.files if file.language is Language.PYTHON and is_library(file.path)]
    exports = Exports(change.head)
    departed: dict[str, set[str]] | None = None
    for file in files:
        for name, function in _with_edited_header(file):
            if not (omitted := _omitted(file.new, function)):
                continue
            before = file.old.outline.definitions
            departed = _departed(files) if departed is None else departed
            if name in before:
                had = _parameters(file.old, before[name])
            else:  # new, or moved, or renamed
                had = departed.get(function.name, set()) | departed.get(file.path, set())
            gained = [each for each in omitted if each not in had]
            if gained and _is_public(exports, file.new, name, function):
                yield from (_finding(file.new, function, each, is_new=name not in before) for each in gained)


def stands(finding: Finding, later: Later) -> bool:
    name, _, parameter = finding.subject.partition(" ")
    for source in later.homes(finding, name):
        if function := source.outline.definitions.get(name):
            signature = signature_of(source, function)
            return not signature or (
                parameter in signature.names and parameter not in (_listed(source, function) or ())
            )
    then, now = later.original(finding), later.successor(finding)
    newcomers = (each for key, each in now.outline.definitions.items() if key not in then.outline.definitions)
    return any(parameter in _omitted(now, each) for each in newcomers)  # renamed


def _with_edited_header(file: File) -> Iterator[tuple[str, Statement]]:
    for name, each in file.new.outline.definitions.items() if file.added else ():
        if each.kind == "def" and not each.is_local:
            lines = range(file.new.line_at(each.start), file.new.line_at(each.end) + 1)
            if any(map(file.adding, lines)):
                yield name, each


def _departed(files: list[File]) -> dict[str, set[str]]:
    """The parameters of the functions that leave their file, by function and by file."""
    found: dict[str, set[str]] = {}
    for file in (file for file in files if "def " in file.removed or "class " in file.removed):
        staying = file.new.outline.definitions
        for name, function in file.old.outline.definitions.items():
            if function.kind == "def" and name not in staying:
                for key in (function.name, file.path):
                    found.setdefault(key, set()).update(_parameters(file.old, function))
    return found


def _parameters(source: Source, function: Statement) -> set[str]:
    signature = signature_of(source, function)
    return set(
        signature.names if signature else source.said(function).replace("=", " ").replace(",", " ").split()
    )


def _docstrings(source: Source, function: Statement) -> list[str]:
    """A class's docstring describes its constructor."""
    owners = [function, function.parent] if function.name in ("__init__", "__new__") else [function]
    return [docstring_of(source, owner) for owner in owners if owner]


def _listed(source: Source, function: Statement) -> set[str] | None:
    lists = [names for names in map(described, _docstrings(source, function)) if names is not None]
    return set[str]().union(*lists) if lists else None


def _omitted(source: Source, function: Statement) -> list[str]:
    listed = _listed(source, function)
    if listed is None or not (signature := signature_of(source, function)):
        return []
    return [name for name in signature.names if name not in listed and not name.startswith("_")]


def _is_public(exports: Exports, source: Source, name: str, function: Statement) -> bool:
    reach = exports.reach(source, name)
    shows_use = any(">>>" in each or "code-block" in each for each in _docstrings(source, function))
    return reach >= Reach.IMPORTED or (reach is Reach.CONVENTIONAL and shows_use)


def _finding(source: Source, function: Statement, parameter: str, *, is_new: bool) -> Finding:
    api, name = quoted(function.scope.removesuffix(".__init__")), quoted(parameter)
    return Finding(
        RULE,
        source.path,
        source.line_at(offset_of(source, function, parameter)),
        f"{api} {'takes' if is_new else 'gains'} the parameter {name}, which its docstring's arguments omit. "
        "Describe it there.",
        f"{api} 新增了参数 {name}，但文档字符串的参数列表中没有它。请补充说明。",
        f"{function.scope} {parameter[:200]}",
        75,
    )
