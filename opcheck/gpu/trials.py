"""The self-test's cases: between them they launch every variant in the catalogue."""

from collections.abc import Iterator
from itertools import product

from opcheck.core.case import Case
from opcheck.core.tailored import tailored
from opcheck.gpu import reference
from opcheck.gpu.candidates import BANDED, STREAMED, TUNED_DTYPES, Candidate
from opcheck.gpu.catalogue import DTYPES
from opcheck.ops import OPS
from opcheck.ops.fused.fused_norms import FUSED_LAYER_NORM
from opcheck.ops.norms.layer_norm import LAYER_NORM
from opcheck.ops.reduction.softmax import SOFTMAX


def trials() -> Iterator[Case]:
    for op, dtype, backward in product(OPS, DTYPES, (False, True)):
        if op.kernels and (op.backward or not backward):
            for name, changes in op.kernels.trials(op):
                case = tailored(op, name, dtype, backward, **changes)
                if op.accepts(case.setup) and reference.covers(case):
                    yield case


def candidate_trials() -> Iterator[tuple[Case, list[Candidate]]]:
    """Each candidate at a width that it fits: several rows to a block, or several stretches to a row."""
    for op, dtype, backward in product((LAYER_NORM, FUSED_LAYER_NORM, SOFTMAX), TUNED_DTYPES, (False, True)):
        assert op.kernels
        others = [each for each in op.kernels.candidates(backward) if each not in (*BANDED, STREAMED)]
        for shape, fitting in (((37, 264), others), ((3, 32776), list(BANDED))):
            yield tailored(op, "x".join(map(str, shape)), dtype, backward, shape=shape), fitting
