"""The cases of recorded calls: each call, in other types, by each variation, forward and backward."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from opcheck.core.dtypes import (
    BF16,
    BY_NAME,
    COMPLEX64,
    COMPLEX128,
    COMPLEXES,
    F16,
    F32,
    F64,
    FLOATS,
    INT32,
    INT64,
    Array,
    ElementType,
    Shape,
)
from opcheck.core.selection import Selection, Tier
from opcheck.core.stream import Stream
from opcheck.recorded.calls import Call, by_api
from opcheck.recorded.variations import BASIC, Variation, values_of, variations
from opcheck.running.harness.recorded.replay import UPSTREAM, first_inexact

UPSTREAM_LENGTH = 61
LARGE = 2**18
WIDEST = (F64, COMPLEX128)


@dataclass(frozen=True)
class Api:
    name: str


@dataclass(frozen=True)
class Recorded:
    """One call, and which of its tensors follow the type under test. The first of an API has no `label`."""

    call: Call
    label: str = ""

    @cached_property
    def lead(self) -> ElementType:
        """The type in which it was recorded."""
        named = [each for each in _leaves([self.call.args, self.call.kwargs]) if each in BY_NAME]
        given = [BY_NAME[each.dtype] for each in self.call.tensors]
        types = given or [BY_NAME[each] for each in (*named, *self.call.returns) if each in BY_NAME]
        return next((each for each in types if not each.is_integer), types[0] if types else F32)

    @cached_property
    def data(self) -> list[int]:
        """Among integers, one of another shape than the first is taken for indices."""
        tensors = self.call.tensors
        same = [at for at, each in enumerate(tensors) if each.dtype == self.lead]
        return [at for at in same if not self.lead.is_integer or tensors[at].shape == tensors[0].shape]

    @cached_property
    def dtypes(self) -> tuple[ElementType, ...]:
        """The first is the one in which the quick tier varies it."""
        if not self.call.tensors and self.lead not in _leaves([self.call.args, self.call.kwargs]):
            return (self.lead,)
        if self.lead in COMPLEXES:
            return COMPLEXES
        if self.lead in (INT32, INT64):
            return tuple(dict.fromkeys((self.lead, INT32, INT64, *FLOATS)))
        if self.lead.is_integer:
            return (self.lead,)
        return tuple(dict.fromkeys((self.lead if self.lead.is_16_bit else F32, F32, F64, F16, BF16)))

    @property
    def is_differentiable(self) -> bool:
        returns = list(self.call.returns)
        follows = not returns or first_inexact(returns) is not None or self.lead in returns
        return follows and bool(self.data) and not any(each.layout for each in self.call.tensors)


@dataclass(frozen=True)
class RecordedCase:
    recorded: Recorded
    dtype: ElementType
    variation: Variation = BASIC
    backward: bool = False
    seed: int = 0

    @property
    def call(self) -> Call:
        return self.recorded.call

    @property
    def op(self) -> Api:
        return Api(self.call.api)

    @property
    def id(self) -> str:
        name = "+".join(filter(None, (self.recorded.label, self.variation.name)))
        return f"{self.call.api}/{'backward' if self.backward else 'forward'}/{self.dtype}/{name}"

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return self.variation.shapes or tuple(each.shape for each in self.call.tensors)

    @property
    def shape(self) -> Shape:
        return self.shapes[0] if self.shapes else ()

    @property
    def is_as_recorded(self) -> bool:
        """It worked when it was recorded, so a refusal is an error."""
        same = (self.dtype, self.variation, self.backward) == (self.recorded.lead, BASIC, False)
        return same and bool(self.call.returns)

    @property
    def widest(self) -> "RecordedCase":
        return replace(self, dtype=COMPLEX128 if self.dtype in COMPLEXES else F64)

    @property
    def differentiated(self) -> list[str]:
        data = self.recorded.data if self.backward else []
        return [f"x{at}" for at in data if at != self.variation.frozen]

    def arrays(self) -> dict[str, Array]:
        """Every type has the same values, rounded."""
        arrays, variation = {}, self.variation
        for at, (tensor, shape) in enumerate(zip(self.call.tensors, self.shapes, strict=True)):
            values = values_of(tensor, self.stream(f"x{at}"))
            if variation.edit and at in self.recorded.data:
                values = variation.edit(values, shape, self.stream(f"x{at}:{variation.name}"))
            arrays[f"x{at}"] = np.resize(values, shape)
        if self.backward:
            # Eighths, which every type holds, and no zero.
            eighths = np.ceil(self.stream(UPSTREAM).uniform(UPSTREAM_LENGTH) * 12 + 2)
            arrays[UPSTREAM] = eighths / 8 * np.sign(self.stream("signs").bell(UPSTREAM_LENGTH))
        return self.typed(arrays)

    def typed(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """In this case's types."""
        types = {f"x{at}": self._type_of(at) for at in range(len(self.call.tensors))} | {UPSTREAM: F64}
        with np.errstate(all="ignore"):
            return {
                name: np.asarray(BF16.round(each.astype(float)) if types[name] is BF16 else each).astype(
                    types[name].numpy
                )
                for name, each in arrays.items()
            }

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        """A type among them that is the data's follows it."""

        def retyped(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: retyped(each) for key, each in value.items()}
            if isinstance(value, list):
                return list(map(retyped, value))
            follows = value == self.recorded.lead and not (
                self.call.tensors and self.recorded.lead.is_integer
            )
            return str(self.dtype) if follows else value

        return retyped(self.call.args), retyped(self.call.kwargs)

    def stream(self, name: str) -> Stream:
        return Stream.named(f"{self.seed}:{self.call.api}:{self.recorded.label}:{name}")

    def _type_of(self, at: int) -> ElementType:
        own = BY_NAME[self.call.tensors[at].dtype]
        if at in self.recorded.data:
            return self.dtype
        if own.is_integer or self.dtype.is_integer:
            return own
        if own in COMPLEXES:
            return COMPLEX128 if self.dtype in WIDEST else COMPLEX64
        return F64 if self.dtype in WIDEST else own


def cases_of(
    calls: Iterable[Call], selection: Selection, is_wanted: Callable[[str], bool] = bool
) -> Iterator[RecordedCase]:
    for own in by_api(calls).values():
        labelled: dict[str, Call] = {}
        for call in own[:1] if selection.basic_calls else own:
            labelled.setdefault(_label(call), call)
        for at, (label, call) in enumerate(labelled.items()):
            recorded = Recorded(call, label if at else "")
            for case in _cases(recorded, selection.seed):
                if _is_in(case, selection) and is_wanted(case.id):
                    yield case


def _cases(recorded: Recorded, seed: int) -> Iterator[RecordedCase]:
    for backward in (False, True) if recorded.is_differentiable else (False,):
        for dtype, variation in product(recorded.dtypes, variations(recorded.call, recorded.data, backward)):
            if dtype.is_differentiable or not backward:
                yield RecordedCase(recorded, dtype, variation, backward, seed)


def _is_in(case: RecordedCase, selection: Selection) -> bool:
    recorded, dtype, kind = case.recorded, case.dtype, case.variation.name
    is_main, is_widest = dtype is recorded.dtypes[0], dtype in WIDEST
    if selection.basic_calls:
        is_cheap = recorded.call.elements <= LARGE
        return kind == "basic" and ((is_widest and is_cheap) or (is_main and not case.backward))
    if selection.tier is Tier.FULL:
        return True
    if recorded.call.elements > LARGE:
        return kind == "basic" and (is_main or dtype is BF16)
    if kind == "basic":
        return not recorded.label or is_main or is_widest or dtype is BF16
    if recorded.label:
        return kind == "transposed" and is_main and not case.backward
    if kind in ("other-values", "long-row"):
        return is_widest or dtype is BF16 or (is_main and not case.backward)
    return is_main and not (case.backward and kind in ("zeros", "sliced"))


def _label(call: Call) -> str:
    """From what sets a call apart, so that it keeps its id when other calls come and go."""
    forms = [(each.shape, each.dtype, each.layout) for each in call.tensors]
    text = json.dumps([call.args, call.kwargs, forms], sort_keys=True)
    return f"call-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, dict | list):
        return [
            leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(each)
        ]
    return [value]
