"""A sample framework that Opwatch generated."""

# ruff: noqa: F401
from .casts import cast
from .comparisons import equal, greater_equal, greater_than, less_equal, less_than, not_equal
from .creation import full, full_batch_size_like, gaussian, shape, uniform
from .elementwise import add, exp, expm1, logit, multiply
from .experts import fused_moe
from .fused_norms import fused_bias_dropout_residual_layer_norm, fused_layer_norm, fused_rms_norm
from .group_norms import group_norm
from .layers import concat, matmul, softmax, squared_l2_norm
from .norms import layer_norm, rms_norm
from .reductions import mean, sum
from .tensor import Tensor, gradients

__version__ = "0.1"
