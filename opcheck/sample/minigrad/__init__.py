"""A sample framework that Opwatch generated."""
# ruff: noqa: F401

from .casts import cast
from .group_norms import group_norm
from .norms import layer_norm, rms_norm
from .reductions import mean, sum
from .tensor import Tensor, gradients

__version__ = "0.1"
