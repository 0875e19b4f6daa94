"""Every op of the suite."""

from opcheck.ops.cast import CAST
from opcheck.ops.group_norm import GROUP_NORM
from opcheck.ops.layer_norm import LAYER_NORM
from opcheck.ops.reductions import MEAN, SUM
from opcheck.ops.rms_norm import RMS_NORM

OPS = (
    LAYER_NORM,
    RMS_NORM,
    GROUP_NORM,
    CAST,
    SUM,
    MEAN,
)
