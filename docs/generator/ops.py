"""The declared ops by family, and what an op's entry can say."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import fields
from importlib import import_module

from docs.generator.markdown import code, docstring, field_docstrings, table
from opcheck.core.bound import Close, Exact, Integers
from opcheck.core.choices import OneOf
from opcheck.core.op import Input, Op, Setup, Trait
from opcheck.ops import OPS
from opcheck.ops.families import FAMILIES, family_of
from opcheck.signatures import signature


def blocks() -> Iterator[str]:
    bound = Counter(target for op in OPS for target in op.bindings)
    yield "# Ops"
    yield (
        f"The suite declares {len(OPS)} ops. An op means what PyTorch's op of that name means, unless its "
        "family's notes say otherwise. The notes also say where more than one answer is right. An adapter "
        "defines the function that is shown, whose values are those of the case `basic`."
    )
    yield table(("Built-in target", "Ops bound"), ((code(name), str(bound[name])) for name in sorted(bound)))
    for package, title in FAMILIES.items():
        yield from (f"## {title}", docstring(import_module(f"opcheck.ops.{package}")))
        yield table(
            ("Function", "Types", "Backward", "GPU kernel", "Bound for"),
            (_row(op) for op in OPS if family_of(op.name) == title),
        )
    yield "## An op's entry"
    yield "`opcheck.ops.declare` has all of these. [Adding an op](../ops.md) shows them in use."
    for part in (Op, Input, Setup, Close, Exact, Integers, OneOf):
        yield f"### {part.__name__}"
        yield from (f"Fields: {code(*(field.name for field in fields(part)))}.", docstring(part))
    yield from ("### Trait", docstring(Trait))
    yield table(("Trait", "Effect"), ((code(name), text) for name, text in field_docstrings(Trait).items()))


def _row(op: Op) -> tuple[str, ...]:
    has = ("yes" if each else "" for each in (op.backward, op.kernels))
    return code(signature(op)), ", ".join(map(str, op.dtypes)), *has, ", ".join(sorted(op.bindings))
