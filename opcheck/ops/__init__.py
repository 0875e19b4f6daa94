"""Every op of the suite."""

from opcheck.ops.arithmetic import ADD, MULTIPLY
from opcheck.ops.cast import CAST
from opcheck.ops.comparisons import COMPARISONS
from opcheck.ops.concat import CONCAT
from opcheck.ops.dropout_norm import FUSED_BIAS_DROPOUT_RESIDUAL_LAYER_NORM
from opcheck.ops.exponentials import EXP, EXPM1
from opcheck.ops.full import FULL, FULL_BATCH_SIZE_LIKE
from opcheck.ops.fused_norms import FUSED_LAYER_NORM, FUSED_RMS_NORM
from opcheck.ops.group_norm import GROUP_NORM
from opcheck.ops.layer_norm import LAYER_NORM
from opcheck.ops.logit import LOGIT
from opcheck.ops.matmul import MATMUL
from opcheck.ops.reductions import MEAN, SUM
from opcheck.ops.rms_norm import RMS_NORM
from opcheck.ops.sampling import GAUSSIAN, UNIFORM
from opcheck.ops.shape import SHAPE
from opcheck.ops.softmax import SOFTMAX
from opcheck.ops.squared_l2_norm import SQUARED_L2_NORM

OPS = (
    LAYER_NORM,
    RMS_NORM,
    GROUP_NORM,
    FUSED_LAYER_NORM,
    FUSED_RMS_NORM,
    FUSED_BIAS_DROPOUT_RESIDUAL_LAYER_NORM,
    CAST,
    FULL,
    FULL_BATCH_SIZE_LIKE,
    SHAPE,
    EXP,
    EXPM1,
    LOGIT,
    *COMPARISONS,
    SQUARED_L2_NORM,
    SUM,
    MEAN,
    SOFTMAX,
    MATMUL,
    CONCAT,
    ADD,
    MULTIPLY,
    UNIFORM,
    GAUSSIAN,
)
