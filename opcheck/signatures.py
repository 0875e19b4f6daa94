"""`opcheck ops`: the function that an adapter defines for each op."""

import json
from collections.abc import Sequence
from itertools import groupby

from opcheck.core.case import Case
from opcheck.core.kinds import kinds_of
from opcheck.core.op import Op, Trait
from opcheck.ops.families import family_of
from opcheck.running.bindings import parameters_of
from opcheck.running.repro.literals import value_source


def signature(op: Op) -> str:
    """An input is marked where it may be None or a number, or is a list. An attribute has its usual value."""
    shown = {name: f"{name}={value_source(value)}" for name, value in _attributes(op).items()}
    basic = op.setup(op.dtypes[0])
    absent = set[str]().union(
        *(kind.change(basic).absent for kind in kinds_of(op) if basic.dtype in kind.dtypes)
    )
    for place, each in enumerate(op.inputs):
        kinds = ["list" if each.shapes else "number" if each.scalar else "tensor"]
        kinds += ["number"] * (Trait.BINARY in op.traits and place < 2) + ["None"] * (each.name in absent)
        shown[each.name] = each.name if kinds == ["tensor"] else f"{each.name}: {' | '.join(kinds)}"
    outputs = "" if op.outputs == ("out",) else f" -> {', '.join(op.outputs)}"
    return f"op_{op.name}({', '.join(shown[name] for name in parameters_of(op))}){outputs}"


def as_text(ops: Sequence[Op]) -> str:
    families = groupby(ops, lambda op: family_of(op.name))
    return "\n\n".join("\n  ".join([title, *map(signature, own)]) for title, own in families)


def as_json(ops: Sequence[Op]) -> str:
    listed = [
        {
            "name": op.name,
            "family": family_of(op.name),
            "signature": signature(op),
            "dtypes": op.dtypes,
            "backward": bool(op.backward),
            "targets": sorted(op.bindings),
        }
        for op in ops
    ]
    return json.dumps({"ops": listed})


def _attributes(op: Op) -> dict[str, object]:
    return Case(op, "basic", op.setup(op.dtypes[0])).attributes
