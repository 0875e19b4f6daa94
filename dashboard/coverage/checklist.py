"""A selection of the matrix as a Markdown task list, to paste into an issue."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from dashboard.coverage.heatmap import in_order
from dashboard.coverage.snapshots import Kernel, Square


def checklist(
    title: str, rows: Iterable[tuple[Kernel, Collection[Square]]], changes: Mapping[str, int]
) -> str:
    """A task an op, in the order given. It names its cells unless every task has the same."""
    kernels: dict[str, dict[str, None]] = defaultdict(dict)
    squares: dict[str, set[Square]] = defaultdict(set)
    for kernel, own in rows:
        kernels[kernel.op][kernel.name] = None
        squares[kernel.op].update(own)
    alike = len(set().union(*squares.values())) == 1
    lines = [f"### {title}", ""]
    for op, names in kernels.items():
        notes = [] if list(names) == [op] else [", ".join(map(code, names))]
        notes += [] if alike else [_cells(squares[op])]
        notes += [f"{count} change{'s' * (count > 1)}"] if (count := changes.get(op)) else []
        lines.append(f"- [ ] {code(op)}" + (f" ({'; '.join(notes)})" if notes else ""))
    return "\n".join([*lines, ""])


def code(name: str) -> str:
    """An uploaded report can name any dtype, and the address any filter."""
    return f"`{' '.join(name.replace('`', ' ').split())}`"


def _cells(squares: Iterable[Square]) -> str:
    dtypes = defaultdict(list)
    for device, dtype in in_order(squares):
        dtypes[device].append(dtype)
    return ", ".join(code(f"{device}: {' '.join(own)}") for device, own in dtypes.items())
