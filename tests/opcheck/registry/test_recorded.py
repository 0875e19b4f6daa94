import pytest

from opcheck.recorded.calls import Call, Tensor
from opcheck.registry.edits import MOST_NAMED
from opcheck.registry.recorded import RecordedApis, apis_touched
from tests.opcheck.registry.trees import FRAMEWORK, impact

SPARSE = (Tensor((1,), "float32", (1.0,), layout="coo1"),)
PADDLE = [
    Call("paddle.sum", kernels=("reduce_sum", "sum")),
    Call("paddle.add_n", kernels=("add_n", "sum")),
    Call("paddle.Tensor.__mul__", kernels=("elementwise_mul", "fill_constant")),
    Call("paddle.pow", kernels=("elementwise_pow",)),
    Call("paddle.Tensor.exponential_", kernels=("exponential_", "unsqueeze2", "pool2d")),
    Call("paddle.sparse.sum", tensors=SPARSE, kernels=("reduce_sum", "sparse_sum")),
    Call("paddle.Tensor.__add__", tensors=SPARSE, kernels=("elementwise_add",)),
    Call("paddle.linalg.norm", kernels=("p_norm",)),
    Call("paddle.nanrange", kernels=("isnan_v2",)),
]
TENSOR = "class Tensor(OpMixin):\n  def _pad(self): PRIVATE\n  def __repr__(self): DUNDER\n"
TINYGRAD = {
    "tinygrad/tensor.py": f"{TENSOR}  def roll_up(self): self._pad()\n",
    "tinygrad/mixin/op.py": "class OpMixin:\n  def newton(self): MIXED\n  def cat(self): CAT\n",
    "tinygrad/helpers.py": "def newton(x): HELPER\n",
}


def edited(files, word, suite=("concat",)):
    edits = {path: text.replace(word, "0") for path, text in files.items() if word in text}
    return impact(edits, files, suite)


def checking(found, *apis):
    return found.with_apis(RecordedApis(map(Call, apis)).reaching).ops


@pytest.mark.parametrize(
    ("op", "apis"),
    [
        ("sum", {"sum"}),
        ("add_n", {"add_n"}),
        ("multiply", {"Tensor.__mul__"}),
        ("full", {"Tensor.__mul__"}),
        ("elementwise_pow", {"pow"}),
        ("pow", set()),
        ("exponential", {"Tensor.exponential_"}),
        ("unsqueeze", {"Tensor.exponential_"}),
        ("pool2d", {"Tensor.exponential_"}),
        ("sparse_sum", {"sparse.sum"}),
        ("sparse_add", {"Tensor.__add__"}),
        ("add", set()),
        ("norm", set()),
    ],
)
def test_paddles_op_is_reached_by_the_calls_that_ran_it_and_by_no_namesake(op, apis):
    assert apis_touched([op], PADDLE) == {f"paddle.{each}" for each in apis}


def test_a_function_of_paddle_that_is_made_of_others_is_touched_where_it_is_recorded():
    files = FRAMEWORK | {"python/paddle/tensor/stat.py": "def nanrange(x):\n    EDIT\n"}
    found = edited(files, "EDIT")
    assert found.ops == {}
    assert found.with_apis(RecordedApis(PADDLE).reaching).ops == {"nanrange": ["paddle.nanrange"]}


@pytest.mark.parametrize(
    ("word", "ops"),
    [
        ("MIXED", {"newton": ["tinygrad.Tensor.newton"]}),
        ("CAT", {"concat": ["concat", "tinygrad.Tensor.cat"]}),
        ("PRIVATE", {"roll_up": []}),
        ("DUNDER", {}),
        ("HELPER", {}),
    ],
)
def test_a_tensors_public_method_is_an_op_whether_declared_or_not(word, ops):
    assert checking(edited(TINYGRAD, word), "tinygrad.Tensor.newton", "tinygrad.Tensor.cat") == ops


def test_a_mixin_is_no_tensors_where_there_is_none():
    assert edited({"app/views.py": "class LoginMixin:\n  def dispatch(self): EDIT\n"}, "EDIT").ops == {}


def test_many_undeclared_users_of_a_helper_hide_no_declared_one():
    names = ["cat", *(f"other_{number}" for number in range(MOST_NAMED + 1))]
    methods = "".join(f"  def {name}(self): self._pad()\n" for name in names)
    assert list(edited({"tinygrad/tensor.py": TENSOR + methods}, "PRIVATE").ops) == ["concat"]


@pytest.mark.parametrize(
    ("word", "ops"),
    [
        ("OWN", {"scale": ["acme.scale"]}),
        ("HELPER", {"scale": ["acme.scale"]}),
        ("DEEPER", {"scale": ["acme.quant.scale"]}),
        ("UNRECORDED", {}),
        ("FILE", {"swiglu": ["acme.acme_swiglu"]}),
    ],
)
def test_a_librarys_function_is_an_op_where_it_is_recorded(word, ops):
    files = {
        "src/acme/gates.py": "def _clip(x): HELPER\ndef scale(x): _clip(OWN)\ndef main(): UNRECORDED\n",
        "src/acme/quant/int8.py": "def scale(x): DEEPER\n",
        "src/acme/ops/swiglu.py": "def swiglu_forward(x): FILE\n",
    }
    apis = "acme.scale", "acme.quant.scale", "acme.acme_swiglu", "other.main"
    assert checking(edited(files, word), *apis) == ops
