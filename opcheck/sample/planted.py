"""Faults to plant in minigrad, one at a time. The quick tier must catch each in the op that it names."""

from dataclasses import dataclass

from opcheck.sample.orders import summing
from opcheck.sample.source import Edit
from opcheck.sample.story import DROPPED_TERM, NARROW_ACCUMULATOR


@dataclass(frozen=True)
class Fault:
    op: str
    edits: tuple[Edit, ...]


def fault(op: str, module: str, old: str, new: str) -> Fault:
    return Fault(op, (Edit(module, old, new),))


def in_norms(old: str, new: str, op: str = "layer_norm") -> Fault:
    return fault(op, "norms", old, new)


VARIANCE = "average(np.square(x - mean), axes)"
HALF = "np.uint32(0x7FFF) + ((bits >> np.uint32(16)) & np.uint32(1))"
OUT = "    out = scaled if bias is None else scaled + bias\n"
TO_HALF = "values.astype(np.float16).astype(np.float32)"

ROUNDING = {
    "bfloat16 cast truncates": fault("cast", "rounding", HALF, "np.uint32(0)"),
    "bfloat16 norm truncates": fault("layer_norm", "rounding", HALF, "np.uint32(0)"),
    "ties round away from zero": fault("cast", "rounding", HALF, "np.uint32(0x8000)"),
    "NaN rounds to infinity": fault("cast", "rounding", "np.isnan(values)", "False"),
    "float16 flushes subnormals": fault(
        "cast", "rounding", TO_HALF, f"{TO_HALF} * (np.abs(values) >= 2.0**-14)"
    ),
    "float16 saturates": fault("multiply", "rounding", TO_HALF, f"np.clip({TO_HALF}, -65504, 65504)"),
    "float64 goes through float32": fault(
        "exp", "elementwise", "np.exp(x.data)", "np.exp(np.float32(x.data))"
    ),
    "cast loses the sign of zero": fault("cast", "casts", "Tensor(x.data,", "Tensor(x.data + 0,"),
}
SUMS = {
    "bfloat16 accumulator": Fault("sum", NARROW_ACCUMULATOR),
    "float16 accumulator": Fault(
        "mean", (summing("return np.cumsum(np.pad(rows, [(0, 0), (1, 0)]), -1, np.float16)[:, -1]"),)
    ),
    "tail past the last vector dropped": Fault(
        "layer_norm", (summing("return rows[:, : rows.shape[1] // 4 * 4 or None].sum(-1)"),)
    ),
    "last element of a wide row dropped": Fault(
        "rms_norm", (summing("return rows[:, : -1 if rows.shape[1] > 512 else None].sum(-1)"),)
    ),
    "16-bit loop counter": Fault("sum", (summing("return rows[:, : 2**16].sum(-1)"),)),
    "sum skips NaN": Fault("sum", (summing("return np.nansum(rows, -1)"),)),
    "strides ignored": fault(
        "sum", "reductions", "total(x.data,", "total(x.data.ravel('K').reshape(x.data.shape),"
    ),
    "mean of nothing divides by zero": fault(
        "mean", "reductions", "type(divisor)", "type(1 / (1 / divisor))"
    ),
    "mean's gradient not divided": fault("mean", "reductions", "(kept.shape) / count", "(kept.shape)"),
    "0-d becomes 1-d": fault("sum", "reductions", "kept.squeeze(axes)", "np.atleast_1d(kept.squeeze(axes))"),
    "order changes between calls": Fault(
        "matmul", (summing("return np.random.default_rng().permuted(rows, axis=1).sum(-1)"),)
    ),
}
NORMS = {
    "variance over N - 1": in_norms(VARIANCE, f"{VARIANCE} * (x.shape[-1] / max(x.shape[-1] - 1, 1))"),
    "one-pass variance": in_norms(
        VARIANCE, "np.maximum(average(x * x, axes) - mean * mean, 0)", "group_norm"
    ),
    "squares overflow float16": in_norms(
        VARIANCE, "average(np.where(abs(x - mean) > 256, np.inf, np.square(x - mean)), axes)"
    ),
    "eps outside the root": in_norms("np.sqrt(variance + eps)", "(np.sqrt(variance) + eps)"),
    "eps fixed at its default": in_norms("variance + eps", "variance + 1e-5"),
    "eps as a floor": in_norms("variance + eps", "np.maximum(variance, eps)", "rms_norm"),
    "approximate reciprocal root": in_norms("1 / np.sqrt", "(1 + 2.0**-14) / np.sqrt"),
    "RMS norm subtracts the mean": in_norms("centre=False", "centre=True", "rms_norm"),
    "scale and bias swapped": in_norms(
        "weight and weight.data, bias and bias.data", "bias and bias.data, weight and weight.data"
    ),
    "bias ignored without a weight": in_norms(
        "scaled if bias is None", "scaled if bias is None or weight is None"
    ),
    "only the last axis normalized": in_norms("range(axis % x.ndim,", "range(x.ndim - 1,"),
    "input overwritten": in_norms(OUT, OUT + "    x -= mean\n"),
    "output left uninitialised in part": in_norms(
        OUT, OUT + "    out[..., 1024:] = np.empty_like(out[..., 1024:])\n"
    ),
    "mean's gradient term dropped": Fault("layer_norm", (DROPPED_TERM,)),
    "variance's gradient term lacks the weight": in_norms("average(pull * unit", "average(grad * unit"),
    "weight gradient from the raw input": in_norms("total_to(grad * unit", "total_to(grad * x"),
    "unit recovered by dividing by the weight": in_norms("(grad * unit,", "(grad * scaled / weight,"),
    "bias gradient of the first 1,024 rows": in_norms("total_to(grad, bias", "total_to(grad[:1024], bias"),
    "channels last read as first": fault(
        "group_norm", "group_norms", "np.moveaxis(data, channel_axis, 1).reshape(", "data.reshape("
    ),
}
FUSED = {
    "residual not scaled": fault(
        "fused_layer_norm", "fused_norms", "residual_alpha * residual.data", "residual.data"
    ),
    "residual output lacks the bias": fault(
        "fused_rms_norm",
        "fused_norms",
        "Tensor(summed, x.dtype)",
        "Tensor(summed - input_bias.data if input_bias else summed, x.dtype)",
    ),
    "statistics saved in 16 bits": fault(
        "fused_layer_norm", "fused_norms", "each.ravel(), each.dtype.name", "each.ravel(), x.dtype"
    ),
    "int8 truncates": fault("fused_layer_norm", "fused_norms", "np.rint(", "np.trunc("),
    "int8 wraps": fault("fused_rms_norm", "fused_norms", "-127, 127", "-999, 999"),
    "dropout scales at inference": fault(
        "fused_bias_dropout_residual_layer_norm",
        "fused_norms",
        "    return fused_layer_norm(",
        "    arguments['x'].data = arguments['x'].data * (1 - dropout)\n    return fused_layer_norm(",
    ),
}
OTHERS = {
    "expm1 as exp - 1": fault("expm1", "elementwise", "np.expm1(x.data)", "np.exp(x.data) - 1"),
    "clamped logit keeps its gradient": fault("logit", "elementwise", " * (p == x.data)", ""),
    "broadcast gradient not summed": fault(
        "add", "elementwise", "total_to(grad, y.data.shape)", "np.resize(grad, y.data.shape)"
    ),
    "equal within a tolerance": fault(
        "equal", "comparisons", "x.data == y.data", "abs(x.data - y.data) < 1e-8"
    ),
    "at most as not more": fault("less_equal", "comparisons", "x.data <= y.data", "~(x.data > y.data)"),
    "softmax keeps its maximum": fault("softmax", "layers", " - x.data.max(", " - 0 * x.data.max("),
    "matmul in TF32": fault(
        "matmul",
        "layers",
        "    terms = left",
        "    left = (left.view('i4') & -8192).view('f4') if left.itemsize == 4 else left\n    terms = left",
    ),
    "concat splits its gradient at the wrong end": fault(
        "concat", "layers", "seam = x.data", "seam = y.data"
    ),
    "batch size not taken": fault("full_batch_size_like", "creation", "x.data.shape[0]", "shape[0]"),
    "uniform reaches its end": fault("uniform", "creation", "draws == high", "False"),
    "uniform is triangular": fault("uniform", "creation", ".random(shape)", ".triangular(0, 0.5, 1, shape)"),
    "gaussian takes std as variance": fault("gaussian", "creation", "std * draws", "std**0.5 * draws"),
    "gaussian is a sum of two uniforms": fault(
        "gaussian", "creation", ".standard_normal(shape)", ".triangular(-(6**0.5), 0, 6**0.5, shape)"
    ),
    "gaussian repeats each draw": fault(
        "gaussian", "creation", "std * draws", "std * draws.repeat(2)[: draws.size].reshape(shape)"
    ),
}

FAULTS = ROUNDING | SUMS | NORMS | FUSED | OTHERS
