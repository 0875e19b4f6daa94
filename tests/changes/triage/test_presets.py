"""A framework's own ways count under its preset and under none, and not under another's."""

import pytest

from changes.triage.presets import PRESETS

TEST, OTHER = "test/test_many.py", "def test_other():\n    assert f()\n"
RELU = "class TestA(Base):\n    op_type = 'relu'\n\n    def test_a(self):\n        self.run_it()\n"
NAMED = "def test_relu():\n    assert relu(1)\n"
KERNEL = {"lib/relu_kernel.cc": ""}
GUARDED = "def test_a():\n    if has_gpu():\n        assert f()\n"
SKIPPED = "@skipIf(not paddle.base.core.has_gpu(), '')\ndef test_a():\n    assert f()\n"


def loosened(call):
    return [{TEST: f"def test_a(self):\n    {call}(x{extra})\n"} for extra in ("", ", atol=0.5")]


# The preset, the files before and after, the rule, and whether knowing the convention makes it speak.
CASES = {
    "OpTest": ("paddle", *loosened("self.check_output"), "loosened-tolerance", True),
    "helper": ("tinygrad", *loosened("helper_test_op"), "loosened-tolerance", True),
    "folder": ("paddle", {}, {"paddle/phi/kernels/gpu/a.cu": "#define WARP_SIZE 32\n"}, "warp-size", True),
    "namespace": ("paddle", {TEST: GUARDED}, {TEST: SKIPPED}, "skipped-test", False),
    "attribute": ("paddle", KERNEL | {TEST: OTHER + RELU}, {TEST: OTHER}, "deleted-test", True),
    "registration": (
        "paddle",
        {"lib/all_kernel.cc": "PD_REGISTER_KERNEL(relu, CPU)\n", TEST: OTHER + NAMED},
        {TEST: OTHER},
        "deleted-test",
        True,
    ),
    "copy": (
        "paddle",
        KERNEL | {"test/test_relu.py": NAMED, "test/test_relu_deprecated.py": NAMED},
        {"test/test_relu.py": None},
        "deleted-test",
        False,
    ),
    "device": (
        "paddle pytorch",
        KERNEL | {"test/test_relu.py": NAMED, "test/xpu/test_relu.py": NAMED},
        {"test/test_relu.py": None},
        "deleted-test",
        True,
    ),
}


@pytest.mark.parametrize(("owners", "before", "after", "rule", "speaks"), CASES.values(), ids=CASES)
def test_a_convention_belongs_to_its_preset(history, owners, before, after, rule, speaks):
    for preset in ("custom", *PRESETS):
        known = preset in ("custom", *owners.split())
        found = [each.rule for each in history.findings(before, after, preset=preset)]
        assert found == [rule] * (known == speaks), preset
