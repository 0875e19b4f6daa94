"""The self-test's cases: between them they launch every variant in the catalogue."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from opcheck.core import fills
from opcheck.core.case import Case
from opcheck.core.dtypes import Shape
from opcheck.core.op import Op
from opcheck.core.tailored import tailored
from opcheck.gpu import reference
from opcheck.gpu.candidates import BANDED, STREAMED, TUNED_DTYPES, Candidate, candidates
from opcheck.gpu.catalogue import DTYPES
from opcheck.ops import OPS
from opcheck.ops.fused_norms import FUSED_LAYER_NORM
from opcheck.ops.layer_norm import LAYER_NORM
from opcheck.ops.softmax import SOFTMAX

# Each in vectors and in scalars: within a wave, over several waves, and too long for a block.
ROWS = ((37, 64), (5, 33), (7, 2568), (3, 769), (2, 32776), (2, 16387))
IMAGES = ((3, 8, 264), (2, 6, 11), (1, 48, 523))


def trials() -> Iterator[Case]:
    for op, dtype, backward in product(OPS, DTYPES, (False, True)):
        if op.backward or not backward:
            for name, changes in _changes(op):
                case = tailored(op, name, dtype, backward, **changes)
                if op.accepts(case.setup) and reference.covers(case):
                    yield case


def candidate_trials() -> Iterator[tuple[Case, list[Candidate]]]:
    """Each candidate at a width that it fits: several rows to a block, or several stretches to a row."""
    for op, dtype, backward in product((LAYER_NORM, FUSED_LAYER_NORM, SOFTMAX), TUNED_DTYPES, (False, True)):
        if op is SOFTMAX and backward:
            continue
        others = [each for each in candidates(backward) if each not in (*BANDED, STREAMED)]
        for shape, fitting in (((37, 264), others), ((3, 32776), list(BANDED))):
            yield tailored(op, "x".join(map(str, shape)), dtype, backward, shape=shape), fitting


def _changes(op: Op) -> Iterator[tuple[str, dict[str, Any]]]:
    def sized(shape: Shape, suffix: str = "", **more: Any) -> tuple[str, dict[str, Any]]:
        return "x".join(map(str, shape)) + suffix, {"shape": shape, **more}

    if op.name == "group_norm":
        for batch, channels, positions in IMAGES:
            yield sized((batch, channels, positions))
            yield sized((batch, positions, channels), "-last", attributes={"channels_last": True})
    elif op.name in ("layer_norm", "fused_rms_norm", "softmax", "sum"):
        yield from map(sized, ROWS)
    else:
        yield sized(op.arrange(3, 769))
    if op.name in reference.NORMS:
        yield "large-mean", {"values": fills.large_mean}
    if op.name == "fused_layer_norm":
        yield sized((3, 72), "-scaled", attributes={"residual_alpha": 1.75})
        for shape in ((3, 72), (1, 8195)):
            yield sized(shape, "-int8", attributes={"quant_scale": 63.5})
    if op.name == "logit":
        yield "clamped", {"attributes": {"eps": 0.125}}
    if op.name == "sum":
        for shape in ((1031, 8), (9, 33)):
            yield sized(shape, "-down", attributes={"axis": 0})
    if op.name == "cast":
        for source in DTYPES:
            yield sized((3, 769), f"-from-{source}", hints={"partner": source})
