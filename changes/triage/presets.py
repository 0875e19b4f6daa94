"""Each preset's conventions."""

from functools import reduce
from operator import or_

from changes.triage.conventions import Comparer, Conventions

_OP_TEST_16_BITS = {
    "fp16|float16": {"atol": "1e-3", "rtol": "1e-3"},
    "bf16|bfp16|bfloat": {"atol": "1e-2", "rtol": "1e-2", "max_relative_error": "0.04"},
}
_CHECK_OUTPUT = Comparer({"atol": "1e-5", "rtol": "1e-5"}, raised=_OP_TEST_16_BITS)
_CHECK_GRAD = Comparer({"max_relative_error": "0.005"}, raised=_OP_TEST_16_BITS)

PRESETS = {
    "paddle": Conventions(
        comparers={
            "check_output": _CHECK_OUTPUT,
            "check_output_with_place": _CHECK_OUTPUT,
            "check_grad": _CHECK_GRAD,
            "check_grad_with_place": _CHECK_GRAD,
        },
        hip_folders=frozenset(f"paddle/phi/kernels/{name}/" for name in ("gpu", "funcs", "kps", "primitive")),
        namespaces=frozenset({"paddle", "base", "core"}),
        op_attributes=frozenset({"op_type", "op_name"}),
        registrations={"PD_REGISTER_KERNEL({}": ("*_kernel.c[cu]",)},
        device_marks=frozenset({"xpu"}),
        copy_suffixes=frozenset({"_deprecated"}),
    ),
    "pytorch": Conventions(device_marks=frozenset({"xpu"})),
    "tinygrad": Conventions(
        comparers={
            "helper_test_op": Comparer(
                {"atol": "1e-6", "rtol": "1e-3", "grad_atol": "1e-4", "grad_rtol": "1e-3"}
            )
        }
    ),
}
ANY = reduce(or_, PRESETS.values())


def conventions_of(preset: str) -> Conventions:
    """A repository of no known framework may be a fork of any, or a library that borrows its test helpers."""
    return PRESETS.get(preset, ANY)
