"""A kernel gains a dtype or a backend with no test for it.

The registry's scan says which, from the tests that it can read. The change itself may show that it is wrong.

It leaves alone kernels that are renamed or migrated, float64 (which tests get from NumPy's default), a dtype
that the change adds to a test of the op, and a new op that its tests may reach by another name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from changes.split.paths import subject
from changes.triage.change import Change
from changes.triage.findings import Finding, Untested
from changes.triage.later import Later
from changes.triage.sharing import shared
from changes.triage.wording import listed, quoted
from opcheck.naming import is_test

RULE = "untested-kernel"

_REGISTRATION = re.compile(r"(REGISTER\w*(?:KERNEL|OPERATOR)\w*)\(\s*(\w+)")
_VARIANT = re.compile(r"^(sparse|legacy|c)_|(_(grad|xpu|raw|infer|with_xshape|v2|coo|csr))+$")
_SPELLINGS = {
    "float32": "",  # what a test uses when it names none
    "float16": r"(?<!b)f(loat|p)16|half",
    "bfloat16": r"bf(loat|p)?16|uint16",
    "float64": r"""f(loat|p)64|double|["']float["']""",
    "int32": r"""int32|["']int["']""",
    "int64": r"""int64|["']int["']""",
}


def find(change: Change) -> Iterator[Finding]:
    """One for each op: its backends, its dtypes and its gradient are mended by one test."""
    edited = {file.path for file in change.listed}
    by_op: dict[str, list[Untested]] = defaultdict(list)
    for cell in sorted(change.untested, key=lambda cell: (cell.path not in edited, cell)):
        if cell.dtype == "float64":  # NumPy's default, which a test need not name
            continue
        if not (_is_moved(change, cell) or _gets_a_test(change, cell) or _is_listed_for_tests(change, cell)):
            by_op[cell.op].append(cell)
    for op, cells in by_op.items():
        # Where the scan sees no test at all, the edited ones may reach the op by a name that it cannot link.
        if any(cell.dtype == "float32" for cell in cells) and any(map(is_test, edited)):
            continue
        first = cells[0]
        alike = (cell for cell in cells if (cell.kernel, cell.backend) == (first.kernel, first.backend))
        kernel, backend = quoted(first.kernel), quoted(first.backend)
        dtypes = listed(sorted({cell.dtype for cell in alike}), 4)
        yield Finding(
            RULE,
            first.path,
            first.line,
            f"{kernel} gains {dtypes} on {backend}, and no test of {quoted(op)} was found for it. Add one.",
            f"{kernel} 在 {backend} 上新增了 {dtypes}，但未找到覆盖它的单测。请补充单测。",
            " ".join([op, *sorted({f"{cell.backend}/{cell.dtype}" for cell in cells})])[:400],
            48,
        )


def stands(finding: Finding, later: Later) -> bool:
    op, *cells = finding.subject.split(" ")
    return later.untested is None or any(
        cell.op == op and f"{cell.backend}/{cell.dtype}" in cells for cell in later.untested
    )


def _family(name: str) -> str:
    return _VARIANT.sub("", name)


@shared
def _unregistered(change: Change) -> set[str]:
    """The paths of the files that lose a registration, by its macro and name, and those kernels' families."""
    lost = set()
    for file in change.files:
        if file.removed and "REGISTER" in file.old.text:
            before, after = (set(_REGISTRATION.findall(source.code)) for source in (file.old, file.new))
            lost |= {each for _, name in before - after for each in (file.path, _family(name))}
    return lost


@shared
def _added_to_tests(change: Change) -> Callable[[str], str]:
    """What is added to the test files that name an op. An op has dozens of cells, which all ask."""
    files = [file for file in change.files if file.is_test and file.added]
    texts = [(f"{file.path} {file.new.bare}".lower(), file.added.lower()) for file in files]

    @cache
    def naming(op: str) -> str:
        name = re.compile(rf"(?<![a-z]){re.escape(op)}(?![a-z])")
        return "\n".join(added for text, added in texts if op in text and name.search(text))

    return naming


def _is_moved(change: Change, cell: Untested) -> bool:
    """To another name or another registry, where its dtypes look new."""
    unregistered = _unregistered(change)
    replaces_one = not unregistered.isdisjoint((cell.path, _family(cell.op)))
    return replaces_one or (bool(unregistered) and cell.path in _added(change))


@shared
def _added(change: Change) -> set[str]:
    return {file.path for file in change.listed if file.status == "A"}


@shared
def _new_suites(change: Change) -> str:
    return "\n".join(file.added.lower() for file in change.files if file.is_test and file.status == "A")


def _gets_a_test(change: Change, cell: Untested) -> bool:
    # Sparse kernels are built of each other, so a test of one runs several.
    op = "sparse" if "/sparse/" in cell.path else _family(cell.op).lower()
    if op.startswith(f"{subject(cell.path)}_"):  # a variant, tested under the name that its file has
        op = subject(cell.path)
    added, dtype = _added_to_tests(change)(op), _SPELLINGS.get(cell.dtype, re.escape(cell.dtype))
    # A new kernel's new suite calls it by the name of its API, which may be another.
    suites = _new_suites(change) if cell.path in _added(change) else ""
    return any(text and re.search(dtype, text) for text in (added, suites))


def _is_listed_for_tests(change: Change, cell: Untested) -> bool:
    """Paddle's XPU tests run each dtype of its op lists, under names that the kernels do not always share."""
    if cell.backend != "xpu" or not any(file.path.endswith("_op_list.cc") for file in change.files):
        return False
    return cell.path not in _added(change) or any(
        f"_{_family(cell.op)}_" in path for path in _xpu_tests(change)
    )


@shared
def _xpu_tests(change: Change) -> list[str]:
    return [path for path in change.head.paths if "xpu" in path and is_test(path)]
