"""The ops that a recorded call ran. Paddle reports many under the names that they had before version 2.3."""

import re

from opcheck.recorded.calls import Call

_AFFIXES = re.compile(r"^reduce_(?!as$)|^elementwise_(?!pow$)|(?<=squeeze)2$|_v\d$")
# Older names that no affix explains. No op gets one any more.
_RENAMED = {
    "arg_max": "argmax", "arg_min": "argmin", "bilinear_tensor_product": "bilinear", "brelu": "hardtanh",
    "crop_tensor": "crop", "determinant": "det", "elementwise_div": "divide",
    "elementwise_floordiv": "floor_divide", "elementwise_max": "maximum", "elementwise_min": "minimum",
    "elementwise_mod": "remainder", "elementwise_mul": "multiply", "elementwise_sub": "subtract",
    "fill_any": "fill", "fill_any_like": "full_like", "fill_constant": "full",
    "flatten_contiguous_range": "flatten", "gaussian_random": "gaussian", "graph_reindex": "reindex_graph",
    "graph_send_recv": "send_u_recv", "graph_send_ue_recv": "send_ue_recv", "graph_send_uv": "send_uv",
    "grid_sampler": "grid_sample", "hard_shrink": "hardshrink", "hard_sigmoid": "hardsigmoid",
    "hard_swish": "hardswish", "hierarchical_sigmoid": "hsigmoid_loss", "lookup_table_v2": "embedding",
    "range": "arange", "reshape2": "reshape", "size": "numel", "slogdeterminant": "slogdet",
    "softmax_with_cross_entropy": "cross_entropy_with_softmax", "top_k_v2": "topk",
    "transpose2": "transpose", "uniform_random": "uniform", "uniform_random_inplace": "uniform_inplace",
    "where_index": "nonzero", "yolov3_loss": "yolo_loss",
}  # fmt: skip
# Older names that are another op's today. They mean the old one where the call reports that too.
_REUSED = {"sum": "add_n", "mean": "mean_all"}
_SPARSE = "sparse_"


def todays_name(reported: str) -> str:
    return _RENAMED.get(reported) or _AFFIXES.sub("", reported)


def ops_run(call: Call) -> set[str]:
    """As the YAML files name them. Paddle's counter leaves the `sparse_` off a sparse op's name."""
    reported = {name.rstrip("_") for name in call.kernels}
    own = {name for name in reported if _REUSED.get(name) not in reported}
    ops = set(map(todays_name, own))
    if any(each.layout for each in call.tensors) and not any(op.startswith(_SPARSE) for op in ops):
        return {_SPARSE + op for op in ops}
    ops = {_SPARSE + op if op.startswith("to_sparse") else op for op in ops}
    return {op for op in ops if _SPARSE + op not in ops}
