"""A touched op is checked by the suite's ops whose bindings call it, and by no namesake."""

import ast

import pytest

from opcheck.ops import OPS
from opcheck.registry.blobs import Blobs
from opcheck.registry.calls import names_used
from opcheck.registry.paddle.bound import bind, read_public_functions
from opcheck.registry.paddle.ops import link_ops, read_entries
from opcheck.registry.spellings import spellings_of
from opcheck.registry.suite import main_calls, suite_calls
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS, OPS_YAML, impact, op, register

SUITE = [each.name for each in OPS]


def function(name, *calls):
    return f"def {name}(x):\n" + "".join(f"    x = {call}(x)\n" for call in calls) + "    return x\n\n\n"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("F.relu(x.cast(np.float32))", {"F.relu", ".cast"}),
        ("-x < y if x.ndim > axis + 1 else x[0]", {".__neg__", ".__lt__", ".__getitem__"}),
        ("getattr(F, 'old' if axis else 'new')(x)", {"F.old", "F.new"}),
        ("call = x.relu; call(y.shape, y.dtype.name)", {".relu"}),
        ("out = x.clone(); out[0] = y", {".clone", ".__setitem__"}),
    ],
)
def test_the_names_that_code_uses(code, names):
    assert set(names_used(ast.parse(code), {"x", "y"})) == names


def test_calls_that_only_shape_an_argument_do_not_count():
    calls = {f"op{n}": [f"lib.other{n}", ".cast"] for n in range(5)}
    calls |= {"reshape": [".reshape"], "gather": ["lib.take", ".reshape"], "view": [".reshape"]}
    calls |= {"sort": [".flip", ".sort"], "absent": [], "sub": [".__sub__", "lib.subtract"]}
    found = main_calls(calls)
    assert [found[name] for name in ("op0", "gather", "view", "sort", "absent")] == [
        ["lib.other0"], ["lib.take"], [".reshape"], [".sort"], [],
    ]  # fmt: skip
    assert found["sub"] == calls["sub"]


def test_every_binding_calls_something_and_no_other_op_does():
    calls = suite_calls(Blobs(dict))
    for target in ("paddle", "tinygrad", "torch", "jax"):
        assert {name for name, own in calls[target].items() if own} == {
            each.name for each in OPS if target in each.bindings
        }
    assert (calls["minigrad"]["sum"], calls["minigrad"]["gather"]) == (["sum"], [])


def test_a_function_is_tied_to_its_own_ops_through_helpers_and_aliases():
    files = {
        "python/paddle/tensor/math.py": function("cast", "_C_ops.cast")
        + function("pow", "_C_ops.cast", "_C_ops.pow", "_C_ops.elementwise_pow")
        + function("remainder", "_C_ops.remainder_")
        + "mod = remainder\n"
        + function("unfold", "_C_ops.tensor_unfold")
        + function("var", "cast", "paddle.pow")
        + function("square", "pow"),
        "python/paddle/nn/functional/conv.py": function("unfold", "_C_ops.unfold")
        + function("_conv_nd", "_C_ops.conv2d", "_C_ops.conv3d", "_C_ops.cast", "_C_ops.exp")
        + function("conv2d", "cast", "_conv_nd")
        + function("conv3d", "_conv_nd"),
    }
    names = "cast pow elementwise_pow remainder tensor_unfold unfold conv2d conv3d exp"
    ops = link_ops({OPS_YAML: read_entries("".join(map(op, names.split())))}, [])
    calls = {name: [f"paddle.{name}"] for name in ("pow", "mod", "unfold", "var", "exp", "newer", "square")}
    calls |= {"conv2d": ["paddle.nn.functional.conv2d"], "conv3d": []}
    assert bind(calls, {path: read_public_functions(text) for path, text in files.items()}, ops, {}).ops == {
        "pow": ["pow"],
        "elementwise_pow": ["pow", "square"],
        "remainder": ["mod"],
        "tensor_unfold": ["unfold"],
        "var": ["var"],
        "exp": ["exp"],
        "conv2d": ["conv2d"],
    }


def test_paddles_gather_is_not_the_suites():
    names, api = ("gather", "take_along_axis", "cast"), "python/paddle/tensor/manipulation.py"
    kernels = {f"{KERNELS}/cpu/{name}_kernel.cc": register(name) for name in names[:2]}
    functions = "".join(function(name, f"_C_ops.{name}") for name in names) + function(
        "var", "cast", "gather"
    )
    files = FRAMEWORK | kernels | {OPS_YAML: "".join(map(op, names)), api: functions}
    edits = {path: f"int edited;\n{text}" for path, text in kernels.items()}
    edits[api] = functions.replace("def var(x)", "def var(x, axis)")
    assert impact(edits, files, SUITE).ops == {"gather": [], "take_along_axis": ["gather"], "var": ["var"]}


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        ("tinygrad", {"max": ["max", "amax"], "squared_l2_norm": []}),
        ("acme", {"max": ["max"], "squared_l2_norm": ["squared_l2_norm"]}),
    ],
)
def test_a_known_framework_goes_by_its_bindings_and_another_by_names(package, expected):
    def tensor(body):
        methods = "".join(f"  def {name}(self): return {body}\n" for name in expected)
        return {f"{package}/tensor.py": f"class Tensor:\n{methods}"}

    assert impact(tensor(2), tensor(1), SUITE).ops == expected


def test_a_namesake_that_the_binding_does_not_call_is_not_the_op():
    found = spellings_of(["gather", "mine"], {"gather": ["jax.numpy.take_along_axis"]})
    assert found.ops == {"takealongaxis": "gather", "mine": "mine"}
