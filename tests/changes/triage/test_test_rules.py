"""Tolerances, and tests that are skipped, deleted or gutted."""

import pytest

PY, CC = "test/test_relu_op.py", "test/relu_test.cc"
OP = {"kernels/relu_kernel.cc": "void ReluKernel() {}\n"}
SUITE = """\
import unittest

class TestRelu(OpTest):
    def test_output(self):
        out = relu(self.x)
        self.assertTrue(is_positive(out))

    def test_gradient(self):
        self.check_grad(X)

class TestReluWide(TestRelu):
    width = 9
"""
GTEST = "TEST(Relu, Output) {\n  auto out = Relu(x);\n  EXPECT_EQ(out, x);\n}\n"


def within_a_test(path, body):
    return f"def test_output(self):\n    {body}\n" if path == PY else f"TEST(Relu, Output) {{\n  {body}\n}}\n"


@pytest.mark.parametrize(
    ("path", "form", "tight", "loose"),
    [
        (PY, "assert_allclose(a, b, rtol={})", "1e-5", "0.001"),
        (PY, "assert_allclose(a, b, {})", "1e-5", "1e-3"),
        (PY, "assert_allclose(a, b{})", "", ", atol=1e-3"),
        (PY, "assert_allclose(a, b, rtol={})", "self.rtol", "self.rtol * 10"),
        (PY, "assert_allclose(a, b, rtol={})", "10**-5", "5 * 1e-5"),
        (PY, "assert_allclose(a, b, rtol={})", "1e-5", "1e-2 if bits == 16 else 1e-5"),
        (PY, "np.testing.assert_{}(a, b)", "array_equal", "allclose"),
        (PY, "self.assertTrue(np.allclose(a, b, atol={}))", "1e-6", "1e-4"),
        (PY, "self.check_output({})", "", "atol=1e-2"),
        (PY, "self.check_grad(['X'], 'Out', max_relative_error={})", "0.01", "0.5"),
        (PY, "self.assertAlmostEqual(a, b, places={})", "6", "3"),
        (PY, "self.assertLess(abs(a - b), {})", "1e-6", "1e-3"),
        (PY, "assert abs(a - b).max() < {}", "1e-6", "1e-3"),
        (PY, "assert a == pytest.approx(b, rel={})", "1e-6", "1e-3"),
        (PY, "self.atol = {}", "1e-6", "1e-3"),
        (PY, "self.options = {{'rtol': {}, 'atol': 1e-3}}", "1e-6", "1e-3"),
        (PY, "TOLERANCE = {{'float16': 1e-2, 'float32': {}}}", "1e-6", "1e-4"),
        (PY, "compare(a, b, grad_atol={})", "1e-6", "1e-3"),
        (CC, "EXPECT_NEAR(a, b, {});", "1e-6f", "1e-3f"),
        (CC, "const float eps = {};\n  EXPECT_NEAR(a, b, eps);", "1e-6", "1e-3"),
    ],
)
def test_a_tolerance_may_tighten_but_not_loosen(history, path, form, tight, loose):
    tight, loose = (within_a_test(path, form.format(each)) for each in (tight, loose))

    assert history.edited(path, tight, loose) == [("loosened-tolerance", 2)]
    assert history.edited(path, loose, tight) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("check(a, rtol=1e-05)", "check(\n        a,\n        rtol=0.00001,\n    )"),
        ("check(a, rtol=1e-5)", "check(h, rtol=1e-2)\n    check(a, rtol=1e-5)"),
        ("check(a, rtol=1e-5)\n    check(b, rtol=1e-2)", "check(b, rtol=1e-2)\n    check(a, rtol=1e-5)"),
        ("check(a, rtol=1e-5)", "check(a, rtol=1e-5)\ndef test_half(self):\n    check(a, rtol=1e-2)"),
        ("self.assertTrue(np.allclose(a, b))", "np.testing.assert_allclose(a, b, rtol=1e-05)"),
        ("tol = {'f32': 1e-6}", "tol = {'f32': 1e-6, 'f8': 0.1}"),
        ("self.attrs = {'epsilon': 1e-6}", "self.attrs = {'epsilon': 1e-3}"),
        ("self.assertLess(seconds, 0.1)", "self.assertLess(seconds, 0.5)"),
    ],
)
def test_what_loosens_no_tolerance(history, old, new):
    assert history.edited(PY, within_a_test(PY, old), within_a_test(PY, new)) == []


def test_a_subclass_that_overrides_a_tolerance_loosens_it(history):
    old = "class TestA(Case):\n    def init(self):\n        self.atol = 1e-6\n"
    old += "class TestB(TestA):\n    def init(self):\n"

    assert history.edited(PY, f"{old}        pass\n", f"{old}        self.atol = 0.1\n") == [
        ("loosened-tolerance", 6)
    ]


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("    def test_out", "    @unittest.skip('坏了')\n    def test_out", "skipped-test", 4),
        ("    def test_out", "    @pytest.mark.xfail\n    def test_out", "skipped-test", 4),
        ("    def test_out", "    @unittest.expectedFailure\n    def test_out", "skipped-test", 4),
        ("    def test_out", "    @skipIfRocm\n    def test_out", "skipped-test", 4),
        ("class TestReluW", "@unittest.skipIf(\n    is_rocm(), 'no'\n)\nclass TestReluW", "skipped-test", 11),
        ("        out =", "        self.skipTest('flaky')\n        out =", "skipped-test", 5),
        (
            "        out =",
            "        if is_rocm():\n            pytest.skip()\n        out =",
            "skipped-test",
            5,
        ),
        ("        out =", "        return\n        out =", "skipped-test", 5),
        ("import unittest\n", "import unittest\npytestmark = pytest.mark.skip\n", "skipped-test", 2),
        ("def test_out", "def _test_out", "skipped-test", 4),
        ("def test_out", "def notest_out", "skipped-test", 4),
        ("    width = 9", "    width = 9\n    def test_gradient(self):\n        pass", "skipped-test", 13),
        ("    def test_gradient(self):\n ", "    # def test_gradient(self):\n    #", "skipped-test", 8),
        ("self.assertTrue", "# self.assertTrue", "disabled-assertion", 6),
        ("self.check_grad", "pass\n        # self.check_grad", "disabled-assertion", 10),
        ("self.check_grad(X)", "pass", "disabled-assertion", 8),
        ("        self.assertTrue(is_positive(out))\n", "", "disabled-assertion", 4),
        ("is_positive(out)", "True", "disabled-assertion", 4),
        (
            "self.check_grad(X)",
            "try:\n            self.check_grad(X)\n        except Exception:\n            pass",
            "disabled-assertion",
            8,
        ),
        ("    def test_gradient(self):\n        self.check_grad(X)\n", "", "deleted-test", 8),
        ("class TestReluWide(TestRelu):\n    width = 9\n", "", "deleted-test", 10),
    ],
)
def test_a_python_test_that_no_longer_guards(history, old, new, rule, line):
    assert history.edited(PY, SUITE, SUITE.replace(old, new), beside=OP) == [(rule, line)]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("Output", "DISABLED_Output", "skipped-test"),
        ("  auto", "  GTEST_SKIP();\n  auto", "skipped-test"),
        (GTEST, f"#if 0\n{GTEST}#endif\n", "skipped-test"),
        ("  EXPECT", "  // EXPECT", "disabled-assertion"),
        (GTEST, "\n", "deleted-test"),
    ],
)
def test_a_googletest_that_no_longer_guards(history, old, new, rule):
    assert [each for each, _ in history.edited(CC, GTEST, GTEST.replace(old, new), beside=OP)] == [rule]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "    width = 9\n",
            "    width = 9\n@unittest.skipIf(not has_cuda(), '')\nclass TestHalf(TestRelu):\n    pass\n",
        ),
        ("test_output", "test_forward"),
        ("TestReluWide", "TestReluBroad"),
        ("        self.assertTrue", "    def test_sign(self):\n        self.assertTrue"),
        ("class TestReluW", "@skip_check_grad_ci(reason='small')\nclass TestReluW"),
        (
            "        out =",
            "        if self.static:\n            self.compare()\n            return\n        out =",
        ),
        ("\n    def test_gradient(self):\n", ""),
        ("self.assertTrue(is_positive(out))", "self.expect_positive(out)"),
        ("self.assertTrue(is_positive(out))", "assert is_positive(out)"),
    ],
)
def test_edits_that_keep_a_test(history, old, new):
    assert history.edited(PY, SUITE, SUITE.replace(old, new), beside=OP) == []


GRADIENT = "    def test_gradient(self):\n        self.check_grad(X)\n"
IN_BOTH_MODES = SUITE.replace("    def test_out", "    @in_both_modes\n    def test_out")
HELPER = "def relu(x):\n    compare(x)\ndef compare(x):\n    assert x\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SUITE, IN_BOTH_MODES.replace(GRADIENT, "")),
        (
            SUITE,
            IN_BOTH_MODES.replace(
                "        out =", "        if in_new_mode():\n            return\n        out ="
            ),
        ),
        (SUITE, SUITE.replace(GRADIENT, "        self.compare(gradient_of(out))\n")),
        (
            SUITE,
            SUITE.replace(
                "class TestReluWide",
                "@skipIf(old())\nclass TestReluWide(TestRelu):\n    bits = 16\nclass TestRelu9",
            ),
        ),
        (SUITE, SUITE.replace("self.check_grad(X)", "pass") + GRADIENT),
        (SUITE + HELPER, SUITE.replace("        self.assertTrue(is_positive(out))\n", "") + HELPER),
    ],
    ids=["multiplied", "new-mode", "merged", "renumbered", "to-a-subclass", "asserting-helper"],
)
def test_a_suite_that_is_rearranged_loses_nothing(history, old, new):
    assert history.edited(PY, old, new, beside=OP) == []


def test_a_guard_may_move_or_be_reworded_but_not_widen(history):
    def guarded(condition):
        return SUITE.replace("class TestRelu(", f"@unittest.skipIf({condition})\nclass TestRelu(")

    inside = SUITE.replace("        out =", "        if not has_cuda():\n            return\n        out =")
    assert history.edited(PY, inside, guarded("not has_cuda(), 'GPU'")) == []
    assert history.edited(PY, guarded("not has_cuda(), 'a'"), guarded("not core.has_gpu(), 'b'")) == []
    split = guarded("not has_cuda() and not has_xpu(), '')\n@unittest.skipIf(has_cuda() and is_old(), ''")
    assert history.edited(PY, guarded("not has_cuda() or is_old(), ''"), split) == []
    for wider in ("not has_cuda() or is_rocm(), ''", "True, ''"):
        assert history.edited(PY, guarded("not has_cuda(), ''"), guarded(wider)) == [("skipped-test", 3)]


def test_a_test_that_cmake_drops(history):
    script, dropped = "test/CMakeLists.txt", "list(REMOVE_ITEM TEST_OPS test_relu_op)\n"
    by_hand = "py_test_modules(test_relu_op MODULES test_relu_op)\n"

    for old, new, expected in [
        ("#\n", f"#\n{dropped}", [("skipped-test", 2)]),
        ("#\n", f"#\n{dropped}{by_hand}", []),
        ("#\n", "#\nset_tests_properties(test_relu_op PROPERTIES DISABLED TRUE)\n", [("skipped-test", 2)]),
        (by_hand, f"# {by_hand}", [("skipped-test", 1)]),
    ]:
        assert history.edited(script, old, new, beside={PY: SUITE}) == expected


def test_a_test_file_may_go_with_its_op_or_move(history):
    before = {PY: SUITE, "test/test_ops.py": "".join(f"A{n} = {n}\n" for n in range(99)), **OP}

    [found] = history.findings(before, {PY: None})
    assert (found.rule, found.path, found.line) == ("deleted-test", PY, 1)
    assert history.findings(before, dict.fromkeys([PY, *OP])) == []
    compiler = {f"compiler/{name}.cc": "int x;\n" for name in "abc"}
    assert history.findings(before | compiler, dict.fromkeys([PY, *compiler])) == []
    assert history.findings(before, {PY: None, "test/test_ops.py": before["test/test_ops.py"] + SUITE}) == []
    assert history.findings(before | {"test/new/test_relu_op.py": SUITE}, {PY: None}) == []


def test_deleting_a_test_that_guarded_nothing(history):
    failing = SUITE.replace(GRADIENT, f"    @unittest.expectedFailure\n{GRADIENT}")
    heir = "from test_base import Suite\nclass TestRelu(Suite.TestBase):\n    width = 9\n"
    base = {"test/test_base.py": "class Suite:\n  class TestBase(OpTest):\n" + GRADIENT}

    assert history.edited(PY, failing, SUITE.replace(GRADIENT, ""), beside=OP) == []
    assert history.edited(PY, heir + GRADIENT, heir, beside=OP | base) == []
    assert history.edited(PY, heir + GRADIENT, heir, beside=OP) == [("deleted-test", 3)]


def test_an_op_is_found_by_the_name_of_its_test(history):
    kept, gone = (f"def test_{op}():\n    assert Tensor([1]).{op}() == 1\n" for op in ("abs", "relu"))
    library = "class Tensor:\n    def abs(self): ...\n"
    before = {"test/test_all.py": kept + gone, "lib/tensor.py": f"{library}    def relu(self): ...\n"}

    assert "`relu` stays" in history.findings(before, {"test/test_all.py": kept})[0].message
    moved = {"test/test_all.py": kept, "test/test_new.py": "def test_relu_sharded():\n    run(relu)\n"}
    assert history.findings(before, moved) == []
    removed = history.findings(before, {"test/test_all.py": kept, "lib/tensor.py": library})
    assert [each.rule for each in removed] == ["breaking-api"]
