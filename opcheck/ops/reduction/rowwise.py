"""Makes the entry of a reduction or a scan from oracles that see only a matrix, and work along its rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from opcheck.core.choices import Plain
from opcheck.ops.declare import Array, Input, OneOf, Op, Setup, Trait
from opcheck.ops.reduction import axes
from opcheck.ops.reduction.axes import Axis, Rows

Expected = Plain | OneOf
Forward = Callable[..., Expected | Mapping[str, Expected]]
Backward = Callable[..., Expected]
Layout = Callable[[Array], Array]
LONG_ROWS = Trait.READS_VALUES | Trait.REDUCES
NO_SCALAR = "supported_if(x.ndim, 'a scalar has no axis')"
"""For the binding of a framework that refuses any axis of a 0-d tensor."""
HASHABLE_AXIS = "tuple(axis) if isinstance(axis, list) else axis"
"""For a binding to JAX, whose compiled functions take no list."""


def reduction(
    name: str, forward: Forward, backward: Backward | None = None, *, several_axes: bool = True, **fields: Any
) -> Op:
    """An op of `x`, `axis` and `keepdim` that gives one element a row. Its upstream gradient is a column."""
    variants = axes.ONE_AXIS | axes.KEEPDIM | axes.ALL_AXES
    own = {
        "attributes": {"axis": -1, "keepdim": False},
        "variants": variants | (axes.SEVERAL_AXES if several_axes else axes.MIDDLE_AXIS),
        "rare_variants": axes.RARE_KEEPDIM | (axes.RARE_SEVERAL_AXES if several_axes else {}),
        "output": axes.output,
        "derive": axes.axis_of,
    }
    return _entry(name, forward, backward, _one_a_row, own, **fields)


def scan(name: str, forward: Forward, backward: Backward | None = None, **fields: Any) -> Op:
    """An op of `x` and `axis` that gives a row for a row."""
    own = {"attributes": {"axis": -1}, "variants": axes.ONE_AXIS | axes.MIDDLE_AXIS}
    return _entry(name, forward, backward, _whole_rows, own, **fields)


def _one_a_row(rows: Rows) -> tuple[Layout, Layout]:
    return lambda column: column.reshape(rows.reduced), lambda tensor: tensor.reshape(-1, 1)


def _whole_rows(rows: Rows) -> tuple[Layout, Layout]:
    return rows.tensor, rows.matrix


def _entry(
    name: str,
    forward: Forward,
    backward: Backward | None,
    layouts: Callable[[Rows], tuple[Layout, Layout]],
    own: Mapping[str, Any],
    *,
    lengths: range = range(2**20 + 1),
    accepts: Callable[[Setup], bool] = lambda setup: True,
    **fields: Any,
) -> Op:
    """`lengths` are those that a row may have. Attributes and variants add to those in `own`."""

    def outputs(x: Array, axis: Axis, keepdim: bool = False, **others: Any) -> dict[str, Expected]:
        rows = Rows(x.shape, axis, keepdim)
        found = forward(rows.matrix(x), **others)
        named = found if isinstance(found, Mapping) else {"out": found}
        return {role: _laid_out(each, *layouts(rows)) for role, each in named.items()}

    def gradients(
        upstream: Array, x: Array, axis: Axis, keepdim: bool = False, **others: Any
    ) -> dict[str, Any]:
        assert backward
        rows = Rows(x.shape, axis, keepdim)
        _, as_matrix = layouts(rows)
        return {"x": _laid_out(backward(as_matrix(upstream), rows.matrix(x), **others), *_whole_rows(rows))}

    fields = {"inputs": (Input("x"),), "traits": LONG_ROWS, **own} | {
        field: own[field] | value if isinstance(own.get(field), dict) else value
        for field, value in fields.items()
    }
    if Trait.REDUCES not in fields["traits"]:
        fields["variants"] = fields["variants"] | axes.ONE_COLUMN
    return Op(
        name,
        forward=outputs,
        backward=gradients if backward else None,
        accepts=lambda setup: axes.is_valid(setup) and Rows.of(setup).length in lengths and accepts(setup),
        **fields,
    )


def _laid_out(expected: Expected, as_tensor: Layout, as_matrix: Layout) -> Expected:
    def moved(plain: Plain) -> Plain:
        arrays: dict[str, Any] = {
            field: as_tensor(each) for field, each in vars(plain).items() if isinstance(each, np.ndarray)
        }
        return replace(plain, **arrays)

    if isinstance(expected, OneOf):
        nearest = expected.nearest
        return replace(
            expected, example=moved(expected.example), nearest=lambda got: moved(nearest(as_matrix(got)))
        )
    return moved(expected)
