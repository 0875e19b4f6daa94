"""Released constants that nothing reads: each op's entry now says this of itself. Reached through aliases."""

from typing import Any

from opcheck.core import fills
from opcheck.gpu.elementwise import RELATIONS

FUSED_NORMS = ("fused_layer_norm", "fused_rms_norm", "fused_bias_dropout_residual_layer_norm")
NORMS = ("layer_norm", "rms_norm", "group_norm", *FUSED_NORMS)
SUMS = ("sum", "mean", "squared_l2_norm")
BINARY = ("add", "multiply", *RELATIONS)
LARGE_NORMS = ("layer_norm", "rms_norm", "fused_layer_norm", "fused_rms_norm")
FLAT_PAST_32 = ("cast", "full", "shape", "exp", "add", "less_than", "sum", "squared_l2_norm")
FLAT = tuple(dict.fromkeys((*FLAT_PAST_32, "expm1", "logit", "multiply", "mean", *RELATIONS)))
FLAT_CHANGES: dict[str, dict[str, Any]] = {
    "sum": {"attributes": {"axis": None}},
    "mean": {"attributes": {"axis": None}},
    "shape": {"values": fills.zeros},
}
