"""Finding how a framework gives gradients, by ops whose forward call is known to work."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from opcheck.core.dtypes import COMPLEXES
from opwatch.starter import vocabulary
from opwatch.starter.draft import Draft
from opwatch.starter.fitting import Fit
from opwatch.starter.probe import Callee, Probe

_MARKS = ("requires_grad=requires_grad", "constant=not requires_grad", "stop_gradient=not requires_grad")
_ON_TENSORS = "def gradients(output, upstream, inputs):\n    "
_ON_FUNCTIONS = "def vjp(function, inputs, upstream):\n    "
_BACKWARDS = (
    "output.backward(to_numpy(upstream))",
    "output.backward(upstream)",
    "(output * upstream).sum().backward()",
    "(output * upstream).backward()",
    "output.grad = to_numpy(upstream)\n    output.backward()",
)
_BY_A_FUNCTION = (
    _ON_TENSORS + "return {}(output, inputs, upstream)",
    _ON_TENSORS + "return {}(output, upstream, inputs)",
    _ON_TENSORS + "return {}([output], inputs, [upstream])",
    _ON_FUNCTIONS + "return {}(function, *inputs)[1](upstream)",
    _ON_FUNCTIONS + "return [{}(function, at)(*inputs)[0](upstream) for at in range(len(inputs))]",
    _ON_FUNCTIONS + "def loss(*own):\n        return (function(*own) * upstream).sum()\n\n"
    "    return [{}(loss, at)(*inputs) for at in range(len(inputs))]",
)


def marked(draft: Draft) -> list[Draft]:
    """With each way to say that a tensor needs a gradient."""
    is_open = draft.make.endswith(")") and "requires_grad" not in draft.make
    by_keyword = [replace(draft, make=f"{draft.make[:-1]}, {mark})") for mark in _MARKS if is_open]
    return [*by_keyword, draft, replace(draft, mark="tensor.requires_grad = requires_grad")]


def with_gradients(
    probe: Probe, drafts: Sequence[Draft], functions: Sequence[Callee], witnesses: Sequence[Fit]
) -> tuple[Draft, Fit] | None:
    """In the way that is right for the most of these ops, and with one for which it is."""
    best: tuple[Draft, list[Fit]] = drafts[0], []
    for draft, (function, modules) in product(drafts, _ways(functions)):
        guess = replace(draft, gradients=function, modules=draft.modules | modules)
        if len(right := [fit for fit in witnesses if differentiates(probe, guess, fit)]) > len(best[1]):
            best = guess, right
        if len(right) == len(witnesses):
            break
    draft, right = best
    if not right:
        return None
    # Frameworks differ on whether a complex gradient is conjugated.
    if not all(
        differentiates(probe, draft, right[0], dtype=each) for each in COMPLEXES if each in draft.dtypes
    ):
        draft = replace(
            draft, conditions=[*draft.conditions, "not (requires_grad and np.iscomplexobj(array))"]
        )
    return draft, right[0]


def differentiates(probe: Probe, draft: Draft, fit: Fit, **changes: Any) -> bool:
    case = fit.start.changed(backward=True, **changes).case
    return probe.examine(draft.source(fit.entry), case).status.works


def _ways(functions: Sequence[Callee]) -> Iterator[tuple[str, set[str]]]:
    """A function for the adapter, and the modules that it needs."""
    for backward in _BACKWARDS:
        yield f"{_ON_TENSORS}{backward}\n    return [tensor.grad for tensor in inputs]", set()
    named = [each for each in functions if each.squashed in vocabulary.DIFFERENTIATORS]
    yield from ((way.format(each.path), {each.module}) for way, each in product(_BY_A_FUNCTION, named))
