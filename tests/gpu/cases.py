from opcheck.dtypes import BF16
from opcheck.gpu.selftest import answer
from opcheck.judge import judge
from opcheck.ops import OPS
from opcheck.tailored import tailored

BY_NAME = {op.name: op for op in OPS}


def case_of(op, shape, dtype=BF16, backward=False, **changes):
    return tailored(BY_NAME[op], "x".join(map(str, shape)), dtype, backward, shape=shape, **changes)


def kernel_fault(device, case, arrays):
    """Empty unless the kernels' answer is imprecise or worse."""
    return judge(case, arrays, answer(device, case, arrays), "eager").message
