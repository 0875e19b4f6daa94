import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opcheck.registry.blobs import Blobs
from opcheck.registry.frameworks import take_inventory
from opcheck.registry.paddle.reach import MOST_NAMED
from tests.opcheck.registry.trees import (
    FRAMEWORK,
    KERNELS,
    OPS_YAML,
    Store,
    impact,
    inventory,
    op,
    op_test,
    register,
)  # fmt: skip

ACTIVATIONS = f"{KERNELS}/cpu/activation_kernel.cc"
TEST = "test/legacy_test/test_reduce_op.py"


def replaced(path, old, new):
    assert old in FRAMEWORK[path]
    return {path: FRAMEWORK[path].replace(old, new)}


@pytest.mark.parametrize(
    ("edits", "ops", "shared"),
    [
        ({f"{KERNELS}/cpu/sum_grad_kernel.cc": "int x;\n" + register("sum_grad")}, ["sum"], False),
        ({ACTIVATIONS: register("relu", "CPU", "int") + register("tanh")}, ["relu"], False),
        ({ACTIVATIONS: "int x;\n" + FRAMEWORK[ACTIVATIONS]}, ["relu", "tanh"], False),
        ({f"{KERNELS}/funcs/reduce.h": "long reduce();"}, ["sum"], False),
        ({f"{KERNELS}/funcs/reduce.cc": f'#include "{KERNELS}/funcs/reduce.h"'}, ["sum"], False),
        (replaced(OPS_YAML, "TanhInferMeta", "Other"), ["tanh"], False),
        (
            replaced("paddle/phi/infermeta/unary.cc", "SumInferMeta() {", "SumInferMeta() { x; "),
            ["sum"],
            False,
        ),
        (replaced("python/paddle/math.py", "norm(x)\n", "norm(x, 1)\n"), ["residual_norm"], False),
        (replaced("python/paddle/math.py", "def sum", "LIMIT = 1\ndef sum"), [], True),
        (replaced(TEST, "float32", "float64"), ["sum"], False),
        ({"paddle/fluid/memory/allocator.cc": "int x;"}, [], True),
        ({"python/paddle/odd.py": "def f(): _C_ops._()"}, [], True),
        ({"README.md": "Words"}, [], False),
    ],
)
def test_an_edit_touches_the_ops_behind_it(edits, ops, shared):
    found = impact(edits)
    assert (list(found.ops), found.shared) == (ops, shared)


def test_a_header_of_many_ops_is_shared_and_names_only_its_own():
    include = f'#include "{KERNELS}/impl/sum_kernel_impl.h"\n'
    many = {f"{KERNELS}/cpu/k{n}.cc": include + register(f"k{n}") for n in range(MOST_NAMED)}
    found = impact({f"{KERNELS}/impl/sum_kernel_impl.h": "int x;"}, FRAMEWORK | many)
    assert (list(found.ops), found.shared) == (["sum"], True)


def test_the_suite_covers_ops_through_their_python_apis():
    found = impact({f"{KERNELS}/gpu/norm_kernel.cu": None, ACTIVATIONS: None})
    assert found.ops == {"relu": [], "residual_norm": ["fused_layer_norm"], "tanh": []}
    assert [move.cell.kernel for move in found.removed] == ["relu", "residual_norm", "tanh"]


def test_a_port_to_hip_adds_the_cell_for_rocm_alone():
    (move,) = impact({f"{KERNELS}/gpu/norm_kernel.cu": register("residual_norm", "GPU")}).added
    assert (move.cell[:3], move.site.profiles) == (("residual_norm", "gpu", "float32"), {"rocm"})


def test_moving_files_moves_no_cells():
    moved = {ACTIVATIONS: None, f"{KERNELS}/act.cc": FRAMEWORK[ACTIVATIONS]}
    found = impact(moved | {OPS_YAML: None, "python/paddle/utils/code_gen/api.yaml": FRAMEWORK[OPS_YAML]})
    assert (found.added, found.removed) == ([], [])


@pytest.mark.parametrize(
    ("test", "untested"),
    [
        (op_test("TestBf16", "reduce_sum", "np.uint16", "        self.check_grad()"), []),
        (op_test("TestBf16", "reduce_sum", "np.uint16"), ["sum_grad"]),
        ("@unittest.skip('later')\n" + op_test("TestBf16", "reduce_sum", "np.uint16"), ["sum", "sum_grad"]),
        (op_test("TestBf16", "sum", "np.uint16"), ["sum", "sum_grad"]),  # which is add_n
        ("class TestSumApi(Case):\n    x = paddle.sum(ones('bfloat16')).grad\n", []),
        ("class TestOther(Case):\n    x = paddle.sum(ones('bfloat16')).grad\n", ["sum", "sum_grad"]),
    ],
)
def test_added_cells_say_whether_a_test_has_them(test, untested):
    kernels = "".join(register(name, "GPU", "phi::dtype::bfloat16") for name in ("sum", "sum_grad"))
    found = impact({f"{KERNELS}/gpu/new.cu": kernels, "test/test_new.py": test})
    assert [move.cell.kernel for move in found.added if move.untested] == untested


def test_tests_inherit_their_op_and_show_skips_and_tolerances():
    source = op_test("TestSum", "reduce_sum", extra='        """\nclass TestInAString(TestSum):\n"""') + (
        "@unittest.skipIf(\n    not core.is_compiled_with_cuda(), 'needs CUDA'\n)\n"
        "class TestWide(TestSum):\n    def test(self):\n"
        "        if self.dtype == np.float16:\n            self.check_output(atol=0.5)  # rtol=9\n"
        "def make_half(parent):\n    class Half(parent):\n        def init(self):\n"
        "            self.dtype = np.float16\n"
        "make_half(TestSum)\n"
    )
    listed = {"test/white_list/op_threshold_white_list.py": "FIX_OP_LIST = [\n    'reduce_sum',\n]\n"}
    tests = inventory(FRAMEWORK | {TEST: source} | listed).tests()["sum"]
    assert [
        (each.name, sorted(each.devices), sorted(each.dtypes), each.skip, each.loosened) for each in tests
    ] == [
        ("TestSum", ["cpu", "cuda", "rocm"], ["float32"], "", ""),
        ("TestWide", ["cuda", "rocm"], ["float32"], "if not core.is_compiled_with_cuda()", "0.5"),
        ("make_half(TestSum)", ["cuda", "rocm"], ["float16"], "", ""),
        ("FIX_OP_LIST", [], [], "", "listed"),
    ]


def test_kernels_belong_to_their_ops_whatever_their_flavour():
    sparse = (
        "- op : abs\n  kernel :\n    func : abs_coo{sparse_coo -> sparse_coo},\n      abs_csr{a, b -> c}\n"
    )
    files = {
        "paddle/phi/api/yaml/sparse_ops.yaml": sparse,
        OPS_YAML: "- op : [broken\n" + op("adam_", "adam"),
    }
    ops = inventory(files).ops
    kernels = ["abs_csr", "abs_coo_grad", "adam_raw", "unknown_double_grad"]
    assert [ops.of_kernel(each) for each in kernels] == ["sparse_abs", "sparse_abs", "adam", "unknown"]


def test_a_framework_without_a_scanner_is_read_by_names():
    tensor = "class Tensor:\n  def sum(self): return 1\n  def mean(self): return 2\n"
    tensor += "class Graph:\n  def sum(self): ...\n"
    tests = "class TestOps:\n  def test_sum_half(self): f(dtypes.half)\n  def test_cumsum(self): ...\n"
    files = {"lib/tensor.py": tensor, "lib/cuda/Mean_kernel.cu": "", "test/test_ops.py": tests}
    found = inventory(files)
    assert found.spans()["sum"] == [("lib/tensor.py", 2, 2, "Tensor.sum")]
    assert [span.path for span in found.spans()["mean"]] == ["lib/tensor.py", "lib/cuda/Mean_kernel.cu"]
    assert [(each.name, each.dtypes) for each in found.tests()["sum"]] == [
        ("TestOps.test_sum_half", {"float16"})
    ]

    edited = impact({"lib/tensor.py": "\n" + tensor.replace("2", "3")}, files)
    assert (edited.ops, edited.shared, edited.added) == ({"mean": ["mean"]}, True, [])
    assert not impact({"test/test_ops.py": tests + "\n"}, files).shared


def test_a_test_takes_gradients_through_a_function_of_its_file():
    tests = "def compare(f): f().backward()\ndef test_sum(): compare(sum)\n"
    found = inventory({"test_ops.py": f"{tests}def test_mean(): compare(mean, forward_only=True)\n"}).tests()
    assert {op: test.backward for op, (test,) in found.items()} == {"sum": True, "mean": False}


CONTENTS = [None, register("a"), register("a", "GPU", "int"), '#include "h.h"\nWRAP(b)\n']
EDITS = st.one_of(
    st.tuples(st.sampled_from([f"{KERNELS}/x.cc", f"{KERNELS}/y.cu"]), st.sampled_from(CONTENTS)),
    st.tuples(st.just(f"{KERNELS}/h.h"), st.sampled_from([None, f"#define WRAP(n) {register('n')}"])),
    st.tuples(st.just(f"{KERNELS}/CMakeLists.txt"), st.sampled_from([None, "cc_library(k SRCS x.cc)"])),
)


@settings(max_examples=40)
@given(st.lists(EDITS, min_size=3, max_size=10))
def test_a_scan_carried_from_commit_to_commit_equals_a_cold_one(edits):
    store, files = Store(), dict(FRAMEWORK)
    carried = take_inventory(store.add(files), Blobs(store.read), ())
    for path, content in edits:
        files[path] = content
        carried = carried.edited({path: store.add(files).get(path)})
        assert carried.registry == inventory(files).registry
