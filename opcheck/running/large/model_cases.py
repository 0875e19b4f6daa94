"""The model tier's cases: the sizes at which frameworks pick the kernels that real models run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F16, F32, DType, Shape
from opcheck.core.op import Op
from opcheck.core.tailored import tailored
from opcheck.gpu import reference

# Tokens by hidden size, from BERT to the largest dense models. Some counts of tokens fill no whole block.
ROWS: tuple[Shape, ...] = (
    (8192, 768), (4099, 1024), (4096, 2048), (4096, 4096),
    (2051, 5120), (2048, 7168), (2048, 8192), (2048, 16384),
)  # fmt: skip
# Paddle has no bfloat16 for some fused norms, and on ROCm for none.
OTHER_TYPES: tuple[tuple[DType, Shape], ...] = ((F16, (8192, 768)), (F16, (2048, 4096)), (F32, (4099, 1024)))
# 256 MiB, for the form of each norm that models run most.
LARGEST, LARGEST_FORMS = (8192, 16384), {"layer_norm": "", "fused_rms_norm": "residual-and-weight"}
# A kernel for these picks its path by little but the count of elements.
FLAT: Shape = (4096, 4096)
# Batch, channels and side, as in a diffusion model's first and last stages.
IMAGES = ((8, 320, 64), (16, 1280, 16))


def model_cases(op: Op, seed: int = 0) -> Iterator[Case]:
    for backward in (False, True) if op.backward else (False,):
        for dtype, shape, suffix, changes in _changes(op):
            case = tailored(
                op,
                f"model-{'x'.join(map(str, shape))}{suffix}",
                dtype,
                backward,
                seed,
                shape=shape,
                **changes,
            )
            for form in _forms(op, shape):
                formed = _in_form(case, form)
                if op.accepts(formed.setup) and reference.covers(formed):
                    yield formed


def _changes(op: Op) -> Iterator[tuple[DType, Shape, str, dict[str, Any]]]:
    if op.name == "group_norm":
        for batch, channels, side in IMAGES:
            yield BF16, (batch, channels, side, side), "", {"attributes": {"groups": 32}}
            last = {"groups": 32, "channels_last": True}
            yield BF16, (batch, side, side, channels), "-channels-last", {"attributes": last}
        return
    sized = [(BF16, FLAT)]
    if op.name in reference.NORMS:
        sized = [*((BF16, shape) for shape in ROWS), *OTHER_TYPES]
        sized += [(BF16, LARGEST)] * (op.name in LARGEST_FORMS)
    elif op.name in ("softmax", "sum", "mean"):
        sized += [(BF16, ROWS[0]), (BF16, ROWS[-1])]
    for dtype, (rows, width) in sized:
        # Slabs are cut along the first axis, so a batch of one would be a single slab.
        shape = (rows, 1, width) if len(op.arrange(rows, width)) == 3 else (rows, width)
        yield dtype, shape, "", {}


def _forms(op: Op, shape: Shape) -> list[str]:
    """Of the op's main variants, where "" is the op with all its inputs."""
    if shape == LARGEST:
        return [LARGEST_FORMS[op.name]]
    if op.name == "fused_rms_norm":  # no kernel takes it with every input, backward
        return [*op.main_variants, *[""] * (shape == FLAT)]
    return ["", *(op.main_variants if shape == FLAT else ())]


def _in_form(case: Case, form: str) -> Case:
    return (
        replace(case, name=f"{case.name}+{form}", setup=case.op.main_variants[form](case.setup))
        if form
        else case
    )
