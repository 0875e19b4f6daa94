"""`einsum`, of one to three operands."""

from opcheck.core.op import Change
from opcheck.ops.declare import (
    COMPLEX64,
    FLOATS,
    INT32,
    INT64,
    Array,
    Close,
    Exact,
    Input,
    Op,
    Setup,
    Shape,
    Trait,
    change,
)
from opcheck.ops.layers.contraction import Contraction, summed

# An axis that the first operand lacks gets this size.
OTHER_SIZE = 3


def shapes(setup: Setup) -> list[Shape]:
    """The first is the setup's. An ellipsis in a later operand leaves out the first's leading axis."""
    first, *others = setup.attributes["equation"].replace(" ", "").partition("->")[0].split(",")
    before, _, after = first.partition("...")
    end = len(setup.shape) - len(after)
    named = zip(before + after, setup.shape[: len(before)] + setup.shape[end:], strict=True)
    axes = {label: (size,) for label, size in named} | {".": setup.shape[len(before) : end][1:]}
    return [
        setup.shape,
        *(
            tuple(size for label in term.replace("...", ".") for size in axes.get(label, (OTHER_SIZE,)))
            for term in others
        ),
    ]


def accepts(setup: Setup) -> bool:
    first = setup.attributes["equation"].replace(" ", "").partition("->")[0].split(",")[0]
    if "..." in first:
        return len(setup.shape) >= len(first) - len("...")
    return len(first) == len(setup.shape) and len(set(zip(first, setup.shape, strict=True))) == len(
        set(first)
    )


def forward(operands: list[Array], equation: str) -> dict[str, Close | Exact]:
    return {"out": summed(*Contraction.of(equation, *operands).sums(), integers=(INT32, INT64))}


def backward(upstream: Array, operands: list[Array], equation: str) -> dict[str, Close]:
    gradients = Contraction.of(equation, *operands).gradients(upstream)
    return {f"operands.{at}": each for at, each in enumerate(gradients)}


def of(equation: str, *shape: int) -> Change:
    return change(attributes={"equation": equation}, shape=shape)


EINSUM = Op(
    "einsum",
    inputs=(Input("operands", shapes=shapes),),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.AUTOCASTS,
    degree=3,
    shape=(2, 4, 9),
    attributes={"equation": "bik,bkj->bij"},
    variants={
        # A rotation is not its own inverse, as a swap is.
        "rotated-axes": of("ijk->jki", 2, 4, 5),
        "rotated-product": of("ikl,jl->kji", 2, 4, 5),
        "summed-axes": of("ijk->j", 2, 4, 5),
        "trace": of("ii", 5, 5),
        "diagonal": of("ii->i", 5, 5),
        "diagonal-of-distant-axes": of("iji->ji", 4, 3, 4),
        "diagonal-in-a-product": of("iij,jk->ik", 4, 4, 5),
        "ellipsis": of("...ik,...kj->...ij", 2, 3, 4, 5),
        "ellipsis-in-the-middle": of("i...j->j...i", 2, 3, 4, 5),
        "implicit-output": of("kj,ji", 4, 5),
        "implicit-output-with-ellipsis": of("j...i", 2, 3, 4),
        "capitals-and-spaces": of("aB, Bc -> ca", 4, 5),
        "three-operands": of("ik,jkl,il->ij", 4, 5),
    },
    rare_variants={
        "outer-product": of("i,j->ij", 5),
        "elementwise": of("ij,ij->ij", 4, 5),
        "all-axes": of("ij,ij->", 4, 5),
        "scalar-operand": of("ij,->ji", 4, 5),
        "implicit-output-with-capitals": of("aB", 4, 5),
    },
    arrange=lambda rows, width: (2, rows, width),
    accepts=accepts,
    output=None,
    dtypes=(*FLOATS, INT32, INT64, COMPLEX64),
    bindings={
        "jax": "jnp.einsum(equation, *operands)",
        "paddle": "paddle.einsum(equation, *operands)",
        "tinygrad": "tinygrad.Tensor.einsum(equation, *operands)",
        "torch": "torch.einsum(equation, *operands)",
    },
)
