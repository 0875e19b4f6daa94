from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opcheck.registry import names
from opcheck.registry.definitions import read_native, read_native_users, read_python, read_python_users
from opcheck.registry.edits import MOST_NAMED
from opcheck.registry.python import squash
from tests.opcheck.registry.trees import (
    FRAMEWORK,
    KERNELS,
    OPS_YAML,
    impact,
    inventory,
    op,
    op_test,
    register,
)

SUITE = ("add", "max", "view", "dot", "matmul", "softmax", "log_softmax", "rms_norm", "group_norm")
RULES = "paddle/fluid/primitive/rules.h"
REDUCE_TEST = "test/legacy_test/test_reduce_op.py"


def touched(files, path, base=None):
    """The ops, once the one `EDIT` in a file has changed."""
    assert files[path].count("EDIT") == 1
    edit = {path: files[path].replace("EDIT", "EDITED")}
    return list((impact(edit, base | files) if base else impact(edit, files, SUITE)).ops)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("_group_norm_forward_kernel", "group_norm"),
        ("AcmeRMSNormFunction", "rms_norm"),
        ("CudaAddGradFunctor", "add"),
        ("rms_norm_backward_no_tiling", "rms_norm"),
        ("log_softmax_bwd_sm90", "log_softmax"),
        ("fused_add_rms_norm", None),
        ("max_pool_kernel", None),
        ("add_op_to_block", None),
        ("forward", None),
        ("_", None),
    ],
)
def test_a_name_is_an_ops_apart_from_roles_devices_and_the_library(name, expected):
    found = names.match(name, {squash(each): each for each in SUITE}, frozenset({"acme"}))
    assert (found and found.op) == expected


@pytest.mark.parametrize(
    ("path", "text", "ops"),
    [
        ("acme/norms.py", "@jit\ndef _group_norm_fwd_kernel(x):\n    EDIT\n", ["group_norm"]),
        ("acme/group_norm.py", "def _inner_loop(x):\n    EDIT\n", ["group_norm"]),
        ("acme/group_norm.py", "from acme import EDIT\n", ["group_norm"]),
        ("acme/ops/rms_norm_fastpath.py", "def run(x):\n    EDIT\n", ["rms_norm"]),
        ("src/acme/layers.py", "class AcmeSoftmax:\n    def forward(self): EDIT\n", ["softmax"]),
        ("acme/x.py", "def max(x: Tensor):\n    EDIT\n", ["max"]),
        ("acme/x.py", "def max(x):\n    EDIT\ndef add(x, y): ...\n", ["max"]),
        ("acme/ops/x.py", "def dot(x):\n    EDIT\n", ["dot"]),
        ("acme/x.cu", "template <class T>\n__global__ void\nadd_kernel(T* x) {\n  EDIT;\n}\n", ["add"]),
        ("acme/x.cc", "namespace a {\n  void rms_norm(int x) {\n    EDIT;\n  }\n}\n", ["rms_norm"]),
        ("acme/helpers.py", "def max(a, b):\n    EDIT\n", []),
        ("acme/cli.py", "def add_op(parser):\n    EDIT\n", []),
        ("acme/web/view.py", "class View:\n    def get(self): EDIT\n", []),
        ("acme/web/view.cc", "void draw() {\n  EDIT;\n}\n", []),
        ("acme/fused_add_rms_norm.py", "def fused_add_rms_norm(x: Tensor):\n    EDIT\n", []),
        ("test/test_ops.py", "def test_max_of_nothing(): EDIT\n", ["max"]),
        ("test/test_ops.py", "def test_max_pool(): x.max_pool(EDIT)\n", []),
        ("test/test_queue.py", "def test_max_retries(): EDIT\n", []),
        ("test/test_nan.py", "def test_max_nan(): x.max(EDIT)\n", ["max"]),
        ("test/test_softmax.py", "def test_view_of_input(): x.view(EDIT)\n", ["softmax"]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_without_a_scanner_a_common_word_alone_names_no_op(path, text, ops, newline):
    assert touched({path: text.replace("\n", newline)}, path) == ops


@pytest.mark.parametrize(
    ("importing", "ops"),
    [
        ("from acme.ops.tiles import block", ["rms_norm"]),
        ("from .tiles import (\n    other,  # and\n    block as block,\n)", ["rms_norm"]),
        ("from ..ops import tiles", ["rms_norm"]),
        ("from acme.ops import block", ["rms_norm"]),
        ("from acme.npu.tiles import block", []),
        ("from acme.ops.tiles import other", []),
    ],
)
def test_a_helper_names_the_ops_that_import_and_use_it(importing, ops):
    files = {
        "src/acme/ops/tiles.py": "LIMIT = EDIT\n\ndef block(n):\n    return LIMIT\n\ndef other(): ...\n",
        "src/acme/ops/rms_norm.py": f"{importing}\n\ndef run(x):\n    return block(x)\n",
        "src/acme/ops/softmax.py": f"{importing}\n\ndef run(x):\n    return other(x)  # not block\n",
    }
    assert touched(files, "src/acme/ops/tiles.py") == ops


def test_a_tensors_private_method_names_its_users_and_an_op_does_not():
    tensor = "class Tensor:\n  def _shift(self): {}\n  def softmax(self): self._shift({})\n"
    tensor += "  def log_softmax(self): self._shift()\n  def max(self): self.softmax()\n"
    assert touched({"t.py": tensor.format("EDIT", "")}, "t.py") == ["log_softmax", "softmax"]
    assert touched({"t.py": tensor.format("1", "EDIT")}, "t.py") == ["softmax"]


def test_a_class_names_the_ops_beside_it_and_leads_no_further():
    files = {
        "acme/graph.py": "class Node:\n  def key(self): EDIT\ndef node(): Node()\ndef rms_norm(): Node()\n",
        "acme/norms.py": "from acme.graph import Node, node\ndef group_norm(): node(Node())\n",
    }
    assert touched(files, "acme/graph.py") == ["rms_norm"]


def test_a_helper_of_too_many_ops_names_none():
    suite = [f"op_{number}" for number in range(MOST_NAMED + 1)]
    for users, named in ((suite, 0), (suite[1:], MOST_NAMED)):
        text = "".join(f"def {name}(): helper()\n" for name in users) + "def helper(): "
        found = impact({"a.py": f"{text}2"}, {"a.py": f"{text}1"}, suite)
        assert (len(found.ops), found.shared) == (named, True)


def test_a_librarys_own_op_is_touched_and_not_checked():
    files = {
        "acme/ops/swiglu.py": "def swiglu_forward(x): ...\n",
        "acme/ops/utils.py": "def cast_forward(x): ...\n",
        "acme/layers/swiglu.py": "class SwiGluMlp:\n    def forward(self): ...\n",
        "test/test_swiglu.py": "def test_correctness(): ...\n",
    }
    for path in files:
        found = impact({path: files[path].replace("...", "pass")}, files, SUITE)
        assert found.ops == ({} if "utils" in path else {"swiglu": []})
    assert impact({"acme/ops/swiglu.py": None}, files, SUITE).ops == {"swiglu": []}
    assert [each.name for each in inventory(files, SUITE).spans()["swiglu"]] == [
        "SwiGluMlp",
        "swiglu_forward",
    ]


@pytest.mark.parametrize("path", ["acme/rms_norm.py", "test/test_rms_norm.py"])
def test_without_a_scanner_a_move_names_only_what_it_also_edits(path):
    text = "def test_rms_norm(): 1\ndef test_log_softmax(): 2\n"
    text = text if "test" in path else text.replace("test_", "")
    elsewhere = path.replace("/", "/old/")
    assert impact({path: None, elsewhere: text}, {path: text}, SUITE).ops == {}
    assert "log_softmax" in impact({path: None, elsewhere: text.replace("2", "3")}, {path: text}, SUITE).ops


@pytest.mark.parametrize(
    ("code", "ops"),
    [
        ("template <typename T>\nvoid relu_grad(T x) {\n#if A\n  EDIT;\n#endif\n}", ["relu"]),
        ("std::tuple<T, T> residual_norm_decomp(\n    T x) {\n  EDIT;\n}", ["residual_norm"]),
        ("bool ReduceSumOpInferSymbolicShape(Op *op) {\n  EDIT;\n}", ["sum"]),
        ("std::vector<Value> ReluOp::Vjp(Op *op) {\n  EDIT;\n}", ["relu"]),
        ("template <>\nstruct CudaReluFunctor<half> : Base {\npublic:\n  EDIT;\n};", ["relu"]),
        ("ir::Tensor Sum(const ir::Tensor &x) {\n  EDIT;\n}", ["sum"]),
        ("int dims() {\n  EDIT;\n}\nint axes() { dims(); }\nvoid sum_grad() {\n  axes();\n}", ["sum"]),
        ("void relu_grad() { EDIT; }", ["relu"]),
        ("int Sum(int x) {\n  EDIT;\n}", []),
        ("void Block::SumOp() {\n  EDIT;\n}", []),
        ("void relu_grad() {\n  x;  // EDIT\n}", []),
    ],
)
def test_shared_cpp_names_the_op_of_the_edited_function(code, ops):
    files = {RULES: f"namespace a {{\n\n{code}\n\nvoid tanh_grad() {{\n  y;\n}}\n\n}}  // namespace a\n"}
    assert touched(files, RULES, FRAMEWORK) == ops
    assert impact(files).shared


def test_a_header_or_a_kernel_file_of_many_ops_names_the_edited_ones():
    header, kernels = f"{KERNELS}/funcs/functors.h", f"{KERNELS}/cpu/many.cc"
    many = "".join(register(f"k{number}") for number in range(MOST_NAMED)) + register("relu")
    files = {
        header: "struct TanhFunctor {\n  EDIT;\n};\nstruct ReluFunctor {};\n",
        kernels: f'#include "{header}"\nvoid ReluKernel() {{\n  EDIT;\n}}\n{many}',
    }
    assert (touched(files, header, FRAMEWORK), touched(files, kernels, FRAMEWORK)) == (["tanh"], ["relu"])
    assert len(touched({kernels: f'#include "EDIT.h"\n{many}'}, kernels, FRAMEWORK)) == MOST_NAMED + 1


@pytest.mark.parametrize(
    ("path", "elsewhere", "shared"),
    [
        (REDUCE_TEST, "test/deprecated/test_reduce_op_deprecated.py", False),
        ("python/paddle/math.py", "python/paddle/tensor/math.py", True),
        (OPS_YAML, "paddle/phi/api/ops.yaml", True),
        (RULES, "paddle/fluid/rules.h", True),
    ],
)
def test_what_only_moves_names_no_op(path, elsewhere, shared):
    files = FRAMEWORK | {RULES: "void relu_grad() {}\n"}
    found = impact({path: None, elsewhere: f"\n{files[path]}"}, files)
    assert (found.ops, found.shared) == ({}, shared)


def test_a_test_that_is_moved_and_edited_names_what_was_edited():
    both = op_test("TestSum", "reduce_sum") + op_test("TestRelu", "relu", "EDIT")
    edits = {REDUCE_TEST: None, "test/old/test_both.py": both.replace("EDIT", "np.half")}
    assert list(impact(edits, FRAMEWORK | {REDUCE_TEST: both}).ops) == ["relu"]


@pytest.mark.parametrize(
    ("top", "ops"),
    [("def reference(x):\n    EDIT\n", ["relu"]), ("import EDIT\n", []), ("def unused():\n    EDIT\n", [])],
)
def test_a_reference_function_names_the_tests_that_use_it(top, ops):
    tests = op_test("TestRelu", "relu", extra="        reference(1)") + op_test("TestTanh", "tanh")
    assert touched({REDUCE_TEST: top + tests}, REDUCE_TEST, FRAMEWORK) == ops


@pytest.mark.parametrize(
    ("path", "body", "ops"),
    [
        ("test/test_relu.py", "paddle.relu(EDIT)", ["relu"]),
        ("test/test_sparse_relu.py", "paddle.sparse.relu(EDIT)", ["sparse_relu"]),
        ("test/test_x.py", "op_type = 'tanh'; prim_op_type = 'comp'; EDIT", ["tanh"]),
        ("test/test_x.py", "op_name = 'pd_op.tanh_grad'; EDIT", ["tanh"]),
        ("test/test_program.py", "paddle.Program(EDIT)", []),
    ],
)
def test_a_test_names_the_op_that_it_runs_and_no_namesake(path, body, ops):
    files = {
        "paddle/phi/api/yaml/sparse_ops.yaml": op("relu", "relu_coo"),
        "python/paddle/nn.py": "def relu(x):\n    return _C_ops.relu(x)\n",
        "python/paddle/sparse.py": "def relu(x):\n    return _C_ops.sparse_relu(x)\n",
        "python/paddle/base.py": 'class Program:\n    """>>> block.append_op(type="tanh")"""\n',
        path: f"class TestIt(Case):\n    {body}\n",
    }
    assert touched(files, path, FRAMEWORK) == ops


def test_a_pass_that_calls_many_ops_is_shared_and_none_of_theirs():
    found = impact({"python/paddle/p.py": "def merge(x):\n    _C_ops.sum(_C_ops.relu(_C_ops.tanh(x)))\n"})
    assert (found.ops, found.shared) == ({}, True)


FRAGMENTS = ["\n", " ", "{", "}", "(", ")", "<", ">", ";", "::", "=", "/*", "//", '"""', "#define ", "A_OP("]
FRAGMENTS += ["namespace ", "template ", "struct ", "class ", "def ", "import ", "from ", ".", "x", "名"]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_is_read_and_every_user_is_a_definition(text):
    for read, read_users in ((read_native, read_native_users), (read_python, read_python_users)):
        assert {each.name for each in read(text).definitions}.issuperset(chain(*read_users(text).values()))
    assert all(1 <= each.first <= each.last <= text.count("\n") + 1 for each in read_python(text).definitions)
