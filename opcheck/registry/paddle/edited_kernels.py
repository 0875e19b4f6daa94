"""The kernels that an edit of one of Paddle's C++ files touches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from opcheck.registry.cells import Cell, Site, devices, is_backward
from opcheck.registry.edited_kernels import EditedKernel
from opcheck.registry.paddle import includes
from opcheck.registry.paddle.reach import by_definitions, only_registrations, reach

if TYPE_CHECKING:
    from opcheck.registry.paddle.inventory import Paddle

Cells = Sequence[tuple[Cell, Site]]


def edited_kernels(path: str, before: "Paddle", after: "Paddle") -> list[EditedKernel]:
    if only_registrations(path, before, after):
        added = [(cell, site) for cell, site in after.registry.beyond(before.registry) if site.path == path]
        return [_kernel(own, after, by_dtype=True) for own in _grouped(added, after)]
    touched = reach(path, before, after).ops
    named = touched & dict(by_definitions([path], before, after)).get(path, frozenset())
    users = includes.dependents([path], after.included_by)
    cells = [
        (cell, site)
        for cell, site in after.registry.cells.items()
        if site.path in users and after.op_of(cell) in (named or touched)
    ]
    if not cells:  # as for a function that infers shapes, or one that kernels call through its header
        return [EditedKernel(tuple(sorted(named or touched)))] if touched else []
    # An edit that is no one op's is of code that they share, and any of them may run it.
    return [_kernel(own, after) for own in (_grouped(cells, after) if named else [cells])]


def _grouped(cells: Cells, side: "Paddle") -> Iterable[Cells]:
    groups = defaultdict(list)
    for cell, site in sorted(cells):
        groups[side.op_of(cell), is_backward(cell.kernel)].append((cell, site))
    return groups.values()


def _kernel(cells: Cells, side: "Paddle", *, by_dtype: bool = False) -> EditedKernel:
    directions = {is_backward(cell.kernel) for cell, _ in cells}
    return EditedKernel(
        tuple(sorted({side.op_of(cell) for cell, _ in cells})),
        directions.pop() if len(directions) == 1 else None,
        tuple(sorted({device for cell, site in cells for device in devices(cell.backend, site.profiles)})),
        tuple(sorted({cell.dtype for cell, _ in cells})) if by_dtype else (),
        # Paddle's counter does not see its old operators, nor that an op's tensors are sparse.
        is_guessed=all(cell.legacy or "/sparse/" in site.path for cell, site in cells),
    )
