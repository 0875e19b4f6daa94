"""Finding how a framework makes a tensor, gives it back and views it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from opcheck.core.dtypes import ALL_TYPES, F32, F64, Array, ElementType
from opcheck.ops import OPS
from opcheck.running.framework import Failed
from opcheck.running.harness.wire import CARRIERS
from opcheck.suite import ops_named
from opwatch.starter import vocabulary
from opwatch.starter.draft import Draft
from opwatch.starter.fitting import Fit, Fitter
from opwatch.starter.gradients import differentiates, marked, with_gradients
from opwatch.starter.probe import Callee, Probe

_TYPES = [each for each in ALL_TYPES if each not in CARRIERS]
_COMMON_OPS = ("multiply", "add", "sub", "exp", "tanh", "relu", "sigmoid", "log", "matmul", "sum", "softmax")
_MOST_MAKERS = 6
_MOST_WITNESSES = 3
_ARGUMENTS = (
    "array",
    "array, dtype=np.dtype(dtype)",
    "array, dtype=dtype",
    "array, dtype",
    "array, requires_grad",
)
_TENSOR = "to_tensor(np.ones((2, 3), dtype := 'float32' if 'float32' in DTYPES else 'float64'), dtype, False)"
_VIEWS = {
    "transposed": ("tensor.T", "tensor.transpose()", "tensor.permute(*reversed(range(len(tensor.shape))))"),
    "sliced": ("tensor[..., 1::2]",),
}


def find_tensors(
    probe: Probe, package: str, functions: Sequence[Callee], make: str = "", read: str = ""
) -> Fitter | None:
    """With the kind of tensor on which the most ops work. `make` and `read` take the place of guesses."""
    drafts = (_round_trip(probe, package, ways, functions, read) for ways in _makers(functions, make))
    fitters = [
        Fitter(probe, each, [*functions, *_methods(probe, each)])
        for each in islice(filter(None, drafts), _MOST_MAKERS)
    ]
    if not fitters:
        return None
    fitter, fits = max(((each, _some_fits(each)) for each in fitters), key=lambda pair: len(pair[1]))
    witnesses = [fit for fit in fits if fit.start.case.op.backward][:_MOST_WITNESSES]
    usable = [each for each in marked(fitter.draft) if _held(probe, each) == fitter.draft.dtypes]
    draft, witness = (usable and with_gradients(probe, usable, functions, witnesses)) or (fitter.draft, None)
    return replace(fitter, draft=_with_dtype_of(probe, _with_views(probe, draft, witness)))


def _makers(functions: Sequence[Callee], given: str) -> Iterator[list[tuple[str, str]]]:
    """For each, the ways to call it, with the module that they need."""
    if given:
        yield [(given, "")]
        return
    names = vocabulary.MAKERS
    named = sorted(
        (each for each in functions if each.squashed in names), key=lambda each: names.index(each.squashed)
    )
    for callee in [*named, *(each for each in functions if each.name[0].isupper() and each not in named)]:
        if callee.name != "var":  # the variance
            yield [(f"{callee.path}({arguments})", callee.module) for arguments in _ARGUMENTS]
    yield [("array", "")]


def _round_trip(
    probe: Probe, package: str, ways: Sequence[tuple[str, str]], functions: Sequence[Callee], read: str
) -> Draft | None:
    """The way that holds the most types."""
    found = []
    for make, module in ways:
        draft = Draft(package, make, "np.asarray(tensor)", frozenset({module} - {""}), dtypes=(F32, F64))
        for reader in [read] if read else _readers(probe, draft, functions):
            if any(_comes_back(probe, replace(draft, read=reader), _sample(dtype)) for dtype in (F32, F64)):
                found.append(replace(draft, read=reader, dtypes=_held(probe, replace(draft, read=reader))))
                break
        if found and len(found[-1].dtypes) == len(_TYPES):
            break
    if (best := max(found, key=lambda each: len(each.dtypes), default=None)) is None:
        return None
    odd = {"array.ndim": (), "array.size": (0, 3)}
    lost = [
        test for test, shape in odd.items() if not _comes_back(probe, best, _sample(best.dtypes[0], shape))
    ]
    return replace(best, conditions=lost)


def _readers(probe: Probe, draft: Draft, functions: Sequence[Callee]) -> list[str]:
    try:
        is_array, attributes = probe.survey(
            draft.source(),
            f"[type(tensor := {_TENSOR}) is np.ndarray, survey.array_attributes(tensor)]",
        )
    except Failed:
        return []
    own = [f"tensor.{name}" for name in sorted(attributes, key=lambda name: name.startswith("_"))]
    callers = [
        each.path for each in functions if each.name in vocabulary.READERS and each.module == draft.package
    ]
    guesses = [
        *(f"tensor.{name}()" for name in vocabulary.READERS),
        *(f"{path}(tensor)" for path in callers),
        *(f"tensor.{name}" for name in ("data", "array", "value")),
        draft.read,
        *own,
        "tensor.tolist()",
    ]
    return [draft.read] if is_array else guesses


def _methods(probe: Probe, draft: Draft) -> list[Callee]:
    wanted = {name for op in OPS for name in vocabulary.op_names(op.name)}
    wanted |= {method for method, _ in vocabulary.OPERATORS.values()}
    with suppress(Failed):
        return [
            Callee(**each)
            for each in probe.survey(
                draft.source(), f"survey.methods({draft.package!r}, {_TENSOR}, {wanted})"
            )
        ]
    return []


def _sample(dtype: ElementType, shape: tuple[int, ...] = (2, 3)) -> Array:
    """With values that a narrower type would round."""
    values = (np.arange(np.prod(shape)) * 10 / 3).reshape(shape)
    return np.asarray(values * (1 + 1j) if dtype.numpy.kind == "c" else values).astype(dtype.numpy)


def _comes_back(
    probe: Probe, draft: Draft, array: Array, view: str = "tensor", viewed: Array | None = None
) -> bool:
    got, expected = probe.through(draft.source(), view, array), array if viewed is None else viewed
    return got is not None and got.dtype == expected.dtype and np.array_equal(got, expected)


def _held(probe: Probe, draft: Draft) -> list[ElementType]:
    return [each for each in _TYPES if _comes_back(probe, replace(draft, dtypes=_TYPES), _sample(each))]


def _some_fits(fitter: Fitter) -> list[Fit]:
    ops = sorted(ops_named(_COMMON_OPS), key=lambda op: _COMMON_OPS.index(op.name))
    return [fit for op in ops if (fit := next(fitter.fits(op), None))]


def _with_views(probe: Probe, draft: Draft, witness: Fit | None) -> Draft:
    """A view that lost gradients would have every op blamed for it."""
    arrays = [_sample(draft.dtypes[0], shape) for shape in ((5,), (3, 5), (2, 3, 5))]
    for name, guesses in _VIEWS.items():
        for view in guesses:
            guess = replace(draft, views=draft.views | {name: view})
            expected = (each.T if name == "transposed" else each[..., 1::2] for each in arrays)
            shows = all(
                _comes_back(probe, draft, array, view, own)
                for array, own in zip(arrays, expected, strict=True)
            )
            if shows and (witness is None or differentiates(probe, guess, witness, view=name)):
                draft = guess
                break
    return draft


def _with_dtype_of(probe: Probe, draft: Draft) -> Draft:
    """Reading a tensor to learn its type is the last resort: a traced one has no values."""
    for guess in ("np.dtype(tensor.dtype).name", 'str(tensor.dtype).rpartition(".")[2]'):
        answers = (
            probe.through(draft.source(), f"np.array({guess} == '{each}')", _sample(each))
            for each in draft.dtypes
        )
        if all(answers):
            return replace(draft, dtype_of=guess)
    return draft
