"""Rotary position embedding of x, which is (batch, tokens, heads, head size).

Pairs of a head's elements are turned by the angles of their token's row in the tables `cos` and `sin`. A pair
is two neighbours if `interleaved`, and else one element from each half of the head.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.gpu.rope import Rope
from opcheck.ops.declare import (
    BF16,
    F16,
    INT64,
    Array,
    Close,
    Input,
    Op,
    Setup,
    Shape,
    change,
    fills,
    without,
)
from opcheck.ops.sizes import large, model

if TYPE_CHECKING:
    from opcheck.targets.paddle import fused, paddle  # type: ignore[attr-defined]
    from opcheck.targets.torch import supported_if, torch  # type: ignore[attr-defined]

INTERLEAVED = {"interleaved": True}
IN_ORDER = without("positions")
# With `positions`, the tables are longer than a sequence, as they are in decoding.
SPARE_ROWS = 7


def rotated(x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool) -> Close:
    rows = np.arange(x.shape[1]) if positions is None else positions
    cos, sin, half = cos[rows][..., None, :], sin[rows][..., None, :], x.shape[-1] // 2
    first, second = (
        (np.s_[..., ::2], np.s_[..., 1::2]) if interleaved else (np.s_[..., :half], np.s_[..., half:])
    )
    value, scale = np.empty_like(x), np.empty_like(x)
    for own, partner, sign in ((first, second, -1), (second, first, 1)):
        along, across = x[own] * cos, sign * x[partner] * sin
        value[own], scale[own] = along + across, np.abs(along) + np.abs(across)
    return Close(value, scale)


def backward(upstream: Array, x: Array, sin: Array, **arguments: Any) -> dict[str, Close]:
    return {"x": rotated(upstream, sin=-sin, **arguments)}


def table_shape(setup: Setup) -> Shape:
    return setup.shape[1] + SPARE_ROWS * ("positions" not in setup.absent), setup.shape[-1] // 2


def in_heads(setup: Setup) -> Setup:
    """The rows and the width that `arrange` was given, as sequences of 64 tokens with heads of 128."""
    _, rows, _, doubled = setup.shape
    return IN_ORDER(change(shape=(-(-rows // 64), 64, doubled // 256, 128))(setup))


def paddle_rope(x: Any, cos: Any, sin: Any, positions: Any, interleaved: bool) -> Any:
    """Its tables have an angle for each element, and what it calls the NeoX style is the interleaved one."""
    sin, cos = (
        paddle.stack([table, table], -1 if interleaved else -2).flatten(1)[None, :, None]
        for table in (sin, cos)
    )
    return fused.fused_rotary_position_embedding(x, None, None, sin, cos, positions, interleaved)[0]


def torch_rope(x: Any, cos: Any, sin: Any, positions: Any, interleaved: bool) -> Any:
    supported_if(not x.requires_grad, "the op is for export, and has no gradient")
    if positions is None:
        cos, sin = (table.expand(len(x), -1, -1) for table in (cos, sin))
    heads_first = x.transpose(1, 2)
    return torch.onnx.ops.rotary_embedding(
        heads_first, cos, sin, positions, interleaved=interleaved
    ).transpose(1, 2)


ROPE = Op(
    "rope",
    inputs=(
        Input("x"),
        *(
            Input(name, table_shape, fill=fills.between(-1, 1), differentiable=False)
            for name in ("cos", "sin")
        ),
        Input(
            "positions",
            lambda setup: setup.shape[:2],
            optional=True,
            dtype=INT64,
            below=lambda setup: table_shape(setup)[0],
        ),
    ),
    forward=lambda **arguments: {"out": rotated(**arguments)},
    backward=backward,
    degree=1,
    shape=(2, 5, 3, 34),
    attributes={"interleaved": False},
    main_variants={"interleaved": change(attributes=INTERLEAVED)},
    variants={
        "interleaved-in-order": lambda setup: IN_ORDER(change(attributes=INTERLEAVED)(setup)),
        "heads-of-128": change(shape=(2, 3, 2, 128)),
        "one-token": change(shape=(5, 1, 2, 16)),
    },
    rare_variants={"one-pair": change(shape=(2, 5, 3, 2))},
    arrange=lambda rows, width: (1, rows, 1, 2 * width),
    accepts=lambda setup: len(setup.shape) == 4 and setup.shape[-1] % 2 == 0,
    bindings={"paddle": paddle_rope, "torch": torch_rope},
    kernels=Rope(),
    large=(large("past-2e31", BF16, (1025, 512, 32, 128), backward=True),),
    # The queries and keys of Llama 3 8B, the heads of Phi-3 and GPT-J, and a step of decoding.
    model=(
        model((8, 512, 32, 128), suffix="+no-positions", variant=IN_ORDER),
        model((4, 2048, 8, 128)),
        model((8, 259, 32, 96)),
        model((8, 256, 16, 256), suffix="+interleaved", variant=change(attributes=INTERLEAVED)),
        model((4099, 1, 32, 64), F16),
    ),
    timed=in_heads,
)
