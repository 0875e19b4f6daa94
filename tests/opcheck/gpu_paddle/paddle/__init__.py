"""A stand-in for Paddle 2.6 on a GPU. Its values are right, and its conventions are Paddle's."""

import sys
from types import SimpleNamespace as Space

import ml_dtypes
import numpy as np

allows_tf32 = {"cublas": True, "cudnn": True}  # context_pool.cc


class Tensor(np.ndarray):
    def cast(self, dtype):
        return self.astype(dtype)

    def numpy(self):
        return np.asarray(self.view(np.uint16) if self.dtype == ml_dtypes.bfloat16 else self)


def to_tensor(array, stop_gradient):
    return (array.view(ml_dtypes.bfloat16) if array.dtype == np.uint16 else array).view(Tensor)


def _wide(tensor, neutral=0.0):
    return np.float64(neutral) if tensor is None else np.asarray(tensor, np.float64)


def _narrow(values, dtype):
    return np.asarray(values).astype(dtype).view(Tensor)


def fused_layer_norm(x, weight, shift, eps, alpha, begin_norm_axis, bias, residual, quant_scale=0, **bounds):
    if x.dtype == np.float64:
        raise RuntimeError("The kernel `fused_bias_residual_layernorm` is not registered")
    total = _wide(x) + alpha * _wide(residual) + _wide(bias)
    rows = total.reshape(int(np.prod(x.shape[:begin_norm_axis])), int(np.prod(x.shape[begin_norm_axis:])))
    mean, variance = rows.mean(1), rows.var(1)
    rstd = 1 / np.sqrt(variance + eps)
    out = ((rows - mean[:, None]) * rstd[:, None] * _wide(weight, 1) + _wide(shift)).reshape(x.shape)
    if quant_scale:  # fused_layernorm_kernel.cu
        out, last = _narrow(np.clip(np.rint(out * quant_scale * 127), -127, 127), "int8"), rstd
    else:  # layer_norm_impl.cu.h
        out, last = _narrow(out, x.dtype), variance
    return out, _narrow(total, x.dtype), _narrow(mean, "float32"), _narrow(last, "float32")


class GroupNorm:
    def __init__(self, groups, channels, eps, weight, bias, layout):
        self.groups, self.eps = groups, eps

    def __call__(self, x):
        batch, height, width, channels = x.shape  # group_norm_kernel.cu
        groups = _wide(x).reshape(batch, height * width, self.groups, channels // self.groups)
        centred = groups - groups.mean((1, 3), keepdims=True)
        unit = centred / np.sqrt(groups.var((1, 3), keepdims=True) + self.eps)
        return _narrow(unit.reshape(x.shape) * _wide(self.weight, 1) + _wide(self.bias), x.dtype)


def matmul(x, y):
    if allows_tf32["cublas"]:
        x, y = ((each.view(np.uint32) & 0xFFFFE000).view(np.float32) for each in (x, y))
    return _narrow(_wide(x) @ _wide(y), x.dtype)


transpose = np.transpose
is_compiled_with_rocm = bool


def in_dynamic_mode():
    return True


def set_device(name):
    assert name == "gpu"


def get_device():
    return "gpu:0"


device = Space(cuda=Space(device_count=lambda: 1))
base = Space(
    core=Space(
        set_cublas_switch=lambda on: allows_tf32.update(cublas=on),
        set_cudnn_switch=lambda on: allows_tf32.update(cudnn=on),
    )
)
nn = Space(GroupNorm=GroupNorm, functional=Space())
incubate = Space(nn=Space(functional=Space(fused_layer_norm=fused_layer_norm)))
sys.modules.update(
    {
        "paddle.nn": nn,
        "paddle.nn.functional": nn.functional,
        "paddle.incubate": incubate,
        "paddle.incubate.nn": incubate.nn,
        "paddle.incubate.nn.functional": incubate.nn.functional,
    }
)
