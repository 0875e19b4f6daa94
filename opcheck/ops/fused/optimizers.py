"""One step of an optimiser. It returns the new parameter as `out`, and its new state."""

# mypy: disable-error-code="import-not-found"
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.ops.declare import Array, Close, Input, Op, Trait, change, fills

if TYPE_CHECKING:
    import paddle
    import tinygrad.nn.optim
    import torch

    from opcheck.targets.tinygrad import in_training, supported_if, writable


def adamw(
    param: Array,
    grad: Array,
    exp_avg: Array,
    exp_avg_sq: Array,
    step: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
) -> dict[str, Close]:
    mean = Close(beta1 * exp_avg + (1 - beta1) * grad, np.abs(exp_avg) + (1 - beta1) * np.abs(grad))
    square = beta2 * exp_avg_sq + (1 - beta2) * grad * grad
    first, second = 1 - beta1**step, 1 - beta2**step
    rate = lr / first / (np.sqrt(square / second) + eps)
    # Each correction is a difference from 1.
    scale = np.abs(param) + rate * (mean.scale + np.abs(mean.value) * (1 / first + 1 / second) / 8)
    out = Close(param * (1 - lr * weight_decay) - rate * mean.value, scale)
    return {"out": out, "exp_avg": mean, "exp_avg_sq": Close(square, square)}


def sgd(
    param: Array,
    grad: Array,
    velocity: Array,
    lr: float,
    momentum: float,
    weight_decay: float,
    nesterov: bool,
) -> dict[str, Close]:
    def step(param: Array, grad: Array, velocity: Array) -> tuple[Array, Array]:
        grad = grad + weight_decay * param
        velocity = momentum * velocity + grad
        return lr * (grad + momentum * velocity if nesterov else velocity), velocity

    (update, moved), sizes = step(param, grad, velocity), step(np.abs(param), np.abs(grad), np.abs(velocity))
    return {"out": Close(param - update, np.abs(param) + sizes[0]), "velocity": Close(moved, sizes[1])}


def jax_adamw(param: Any, grad: Any, exp_avg: Any, exp_avg_sq: Any, step: int, **rates: float) -> Any:
    from jax.example_libraries import optimizers

    supported_if(not rates.pop("weight_decay"), "adam has no weight decay")
    update = optimizers.adam.__wrapped__(*rates.values())[1]
    return update(step - 1, grad, (param, exp_avg, exp_avg_sq))


def jax_sgd(param: Any, grad: Any, velocity: Any, lr: float, momentum: float, **rest: Any) -> Any:
    from jax.example_libraries import optimizers

    supported_if(not rest["weight_decay"], "momentum has no weight decay")
    optimizer = optimizers.nesterov if rest["nesterov"] else optimizers.momentum
    return optimizer.__wrapped__(lr, momentum)[1](0, grad, (param, velocity))


def paddle_adamw(param: Any, grad: Any, exp_avg: Any, exp_avg_sq: Any, step: int, **rates: float) -> Any:
    supported_if(not str(param.dtype).endswith("16"), "with 16-bit parameters, the moments are float32")
    lr, beta1, beta2, eps, weight_decay = rates.values()
    state = [each.contiguous().clone() for each in (param, exp_avg, exp_avg_sq)]
    rate, *powers = (paddle.full([1], each, param.dtype) for each in (lr, beta1**step, beta2**step))
    has_amsgrad = "amsgrad" in paddle.optimizer.AdamW.__init__.__code__.co_varnames
    tensors = (state[0], grad, rate, *state[1:], *[None] * has_amsgrad, *powers, None, None)
    options = (1.0, weight_decay, True, False, 1000, False, False, *[False] * has_amsgrad)
    paddle._C_ops.adamw_(*tensors, beta1, beta2, eps, *options)
    return state


def paddle_sgd(param: Any, grad: Any, velocity: Any, lr: float, momentum: float, **rest: Any) -> Any:
    state, rate = [each.contiguous().clone() for each in (param, velocity)], paddle.full([1], lr, param.dtype)
    options = (rest["nesterov"], "l2_decay", rest["weight_decay"], False, 1.0)
    paddle._C_ops.momentum_(state[0], grad, state[1], rate, None, momentum, *options)
    return state


def tinygrad_adamw(param: Any, grad: Any, exp_avg: Any, exp_avg_sq: Any, step: int, **rates: float) -> Any:
    supported_if(param.dtype == tinygrad.dtypes.float32, "an optimiser's state is float32")
    param = writable(param)
    param.requires_grad, param.grad = True, grad
    optimizer = tinygrad.nn.optim.AdamW([param], *rates.values())
    optimizer.m, optimizer.v = [writable(exp_avg)], [writable(exp_avg_sq)]
    # The steps so far are a count until March 2024, and then powers of the betas.
    past = {"t": step - 1, "b1_t": rates["beta1"] ** (step - 1), "b2_t": rates["beta2"] ** (step - 1)}
    for name in past.keys() & vars(optimizer).keys():
        setattr(optimizer, name, writable(tinygrad.Tensor([float(past[name])])))
    with in_training():
        optimizer.step()
    return param, *optimizer.m, *optimizer.v


def tinygrad_sgd(param: Any, grad: Any, velocity: Any, **rates: Any) -> Any:
    supported_if(param.dtype == tinygrad.dtypes.float32, "an optimiser's state is float32")
    param = writable(param)
    param.requires_grad, param.grad = True, grad
    optimizer = tinygrad.nn.optim.SGD([param], *rates.values())
    optimizer.b = [writable(velocity)]
    with in_training():
        optimizer.step()
    return param, *optimizer.b


def torch_adamw(param: Any, grad: Any, exp_avg: Any, exp_avg_sq: Any, step: int, **rates: float) -> Any:
    state = [each.contiguous().clone() for each in (param, exp_avg, exp_avg_sq)]
    steps = [torch.tensor(float(step), device=param.device)]
    lists = ([each] for each in (state[0], grad.contiguous(), *state[1:]))
    torch._fused_adamw_(*lists, [], steps, **rates, amsgrad=False, maximize=False)
    return state


def torch_sgd(param: Any, grad: Any, velocity: Any, **rates: Any) -> Any:
    state = [each.contiguous().clone() for each in (param, velocity)]
    lists = ([each] for each in (state[0], grad.contiguous(), state[1]))
    torch._fused_sgd_(*lists, **rates, dampening=0.0, maximize=False, is_first_step=False)
    return state


# The gradient holds the case's values. Every rate is exact in float32, in which kernels receive it.
_state = partial(Input, parameter=True)
_step = partial(
    Op,
    traits=Trait.READS_VALUES | Trait.ELEMENTWISE,
    degree=2,
    accepts=lambda setup: not setup.parameter_dtype,
)
NO_DECAY = change(attributes={"weight_decay": 0.0})

ADAMW = _step(
    "adamw",
    inputs=(_state("param"), Input("grad"), _state("exp_avg"), _state("exp_avg_sq", within=np.abs)),
    forward=adamw,
    attributes={
        "step": 3,
        "lr": 0.125,
        "beta1": 0.875,
        "beta2": 0.96875,
        "eps": 2.0**-17,
        "weight_decay": 0.25,
    },
    main_variants={"no-decay": NO_DECAY},
    variants={
        "first-step-near-eps": change(
            attributes={"step": 1}, weights=fills.zeros, values=fills.small_variance
        ),
        "late-step": change(attributes={"step": 100_000}),
    },
    outputs=("out", "exp_avg", "exp_avg_sq"),
    bindings={"jax": jax_adamw, "paddle": paddle_adamw, "tinygrad": tinygrad_adamw, "torch": torch_adamw},
)
SGD = _step(
    "sgd",
    inputs=(_state("param"), Input("grad"), _state("velocity")),
    forward=sgd,
    attributes={"lr": 0.125, "momentum": 0.875, "weight_decay": 0.25, "nesterov": False},
    main_variants={"no-decay": NO_DECAY},
    variants={
        "nesterov": change(attributes={"nesterov": True}),
        "nesterov-no-decay": change(attributes={"nesterov": True, "weight_decay": 0.0}),
    },
    outputs=("out", "velocity"),
    bindings={"jax": jax_sgd, "paddle": paddle_sgd, "tinygrad": tinygrad_sgd, "torch": torch_sgd},
)
