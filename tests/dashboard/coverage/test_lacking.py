"""Asking the matrix for what is absent, and for an op by its API."""

import re

import pytest

from changes.coverage.api_names import op_names
from tests.dashboard.coverage.test_pages import MATRIX, cells, text_of
from tests.dashboard.world import CASES
from tests.opcheck.registry.trees import KERNELS, register


def rows(page):
    return re.findall(r'scope="row" title="(\w+)"', page.text)


def test_any_dtype_can_be_asked_for_on_any_device(client, paddle):
    paddle.merge(files={f"{KERNELS}/cpu/shift_kernel.cc": register("shift", "CPU", "int")})
    paddle.merge(files={f"{KERNELS}/cpu/wide_kernel.cc": register("tanh", "CPU", "int64_t")})
    lacking = {
        ("cpu", "bfloat16"): {"sum", "sum_grad", "relu", "tanh"},
        ("cuda", "float16"): {"residual_norm"},
        ("rocm", "float32"): {"residual_norm", "sum_grad", "relu", "tanh"},
        ("cpu", "int64"): {"sum", "sum_grad", "relu", "shift"},
        ("rocm", "float16"): set(),
    }
    for (device, dtype), kernels in lacking.items():
        found = cells(client, question="lacks", device=device, dtype=dtype)
        assert found == {f"{kernel} {device} {dtype}" for kernel in kernels}

    query = {"question": "lacks", "device": "cpu", "dtype": "bfloat16"}
    page = client.get(MATRIX, query)
    assert rows(page) == ["tanh", "relu", "sum", "sum_grad"]
    assert page.text.count('title="cpu bfloat16: missing"') == 4
    assert client.get(MATRIX, query | {"format": "checklist"}).text.splitlines() == [
        f"### Lacks `bfloat16` on `cpu`, at {paddle.repo.head[:10]}",
        "",
        "- [ ] `tanh` (2 changes)",
        "- [ ] `relu` (1 change)",
        "- [ ] `sum` (`sum`, `sum_grad`; 1 change)",
    ]
    listed = client.get("/api/v1/repositories/project/coverage/kernels", query).json()["items"]
    assert [cell["registered_at"] for each in listed for cell in each["cells"]] == [None] * 4


def test_a_filter_may_name_what_is_missing(client, paddle):
    for query, kernel, cell in (
        ({"question": "no-bf16", "dtype": "bfloat16"}, "sum", "cuda bfloat16"),
        ({"question": "no-bf16", "dtype": "float16"}, "sum", "cuda bfloat16"),
        ({"question": "no-rocm", "device": "rocm"}, "residual_norm", "rocm float32"),
    ):
        page = client.get(MATRIX, query)
        assert (rows(page), f'title="{cell}: missing"' in page.text) == ([kernel], True)
    assert "does not mean that none" in text_of(client.get(MATRIX, {"dtype": "bfloat16"}))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("paddle.nn.LayerNorm", "layer_norm"),
        ("nn.BatchNorm2D", "batch_norm"),
        ("torch.nn.Conv2d", "conv2d"),
        ("paddle.nn.MaxPool2D", "max_pool2d"),
        ("nn.CrossEntropyLoss", "cross_entropy"),
        ("nn.ReLU", "relu"),
        ("x.add_(y, alpha=2)", "add"),
    ],
)
def test_an_api_gives_its_ops_name(typed, name):
    assert name in op_names(typed)


def test_an_op_is_found_by_its_api(client, paddle):
    for typed, kernels in {
        "paddle.sum": ["sum", "sum_grad"],
        "paddle.nn.ReLU": ["relu"],
        "paddle.incubate.nn.FusedLayerNorm": ["residual_norm"],
        "paddle.nothing": [],
    }.items():
        assert rows(client.get(MATRIX, {"q": typed})) == kernels
    assert "/r/project/ops/relu/" in client.get("/search/", {"q": "paddle.nn.ReLU"}).text


@pytest.mark.thorough
def test_without_a_scanner_the_layer_with_data_opens(client, world):
    def layer():
        return client.get(MATRIX).context["layer"]

    world.merge(files={"lib.py": "def mean(x): ...\ndef sum(x): ..."})
    assert layer() == "verified"
    world.merge({CASES[1]: "unsupported"}, files={"test_lib.py": "def test_mean(): ..."})
    assert layer() == "tested"
    world.runner.work()
    assert layer() == "verified"
    page = client.get(MATRIX, {"question": "lacks", "dtype": "bfloat16"})
    assert (rows(page), "map worded" in page.text) == (["sum"], True)
