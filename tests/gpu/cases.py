from opcheck.core.dtypes import BF16
from opcheck.core.judge import judge
from opcheck.core.tailored import tailored
from opcheck.gpu.selftest import answer
from opcheck.ops import OPS

BY_NAME = {op.name: op for op in OPS}


def case_of(op, shape, dtype=BF16, backward=False, **changes):
    return tailored(BY_NAME[op], "x".join(map(str, shape)), dtype, backward, shape=shape, **changes)


def kernel_fault(device, case, arrays):
    """Empty unless the kernels' answer is imprecise or worse."""
    return judge(case, arrays, answer(device, case, arrays), "eager").message
