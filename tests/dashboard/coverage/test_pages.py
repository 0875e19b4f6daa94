import csv
import re
from dataclasses import replace

import pytest
from django.utils.html import strip_tags

from dashboard.coverage.models import Assessment
from dashboard.models import Repository
from tests.dashboard.world import CASES, change_at, done, report_of
from tests.opcheck.registry.trees import KERNELS, op_test, register

MATRIX = "/r/project/coverage/"
BF16 = {f"{KERNELS}/cpu/sum_bf16.cc": register("sum", "CPU", "phi::dtype::bfloat16")}


def text_of(response):
    assert response.status_code == 200
    return " ".join(strip_tags(response.text).split())


def exported(client, **query):
    return list(csv.DictReader(client.get("/r/project/coverage.csv", query).text.splitlines()))


def cells(client, **query):
    return {f"{row['kernel']} {row['device']} {row['dtype']}" for row in exported(client, **query)}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"question": "no-rocm"}, {"residual_norm cuda float32"}),
        ({"question": "no-bf16"}, {"sum cuda float16", "sum rocm float16"}),
        ({"question": "no-backward", "device": "cpu"}, {"relu cpu float32", "tanh cpu float32"}),
        ({"question": "untested", "q": "sum", "dtype": "float32"}, {"sum_grad cpu float32"}),
        ({"q": " Fused_Layer "}, {"residual_norm cuda float32"}),
        ({"q": "<b>归一"}, set()),
    ],
)
def test_the_matrix_answers_questions_on_the_page_and_as_csv(client, paddle, query, expected):
    assert cells(client, **query) == expected
    page = client.get(MATRIX, query)
    assert set(re.findall(r'scope="row" title="(\w+)"', page.text)) == {cell.split()[0] for cell in expected}
    assert "<b>" not in page.text


def test_the_layers_are_kept_apart_and_follow_the_commit(client, paddle):
    paddle.merge({CASES[1]: "wrong"}, files=BF16)
    paddle.runner.work()

    def layers(**query):
        rows = exported(client, q="sum", device="cpu", **query)
        return {
            row["dtype"]: (bool(row["registered_at"]), row["tested"], row["verified"])
            for row in rows
            if row["kernel"] == "sum"
        }

    assert layers() == {"float32": (True, "tested", "pass"), "bfloat16": (True, "untested", "failing")}
    assert layers(at="#1")["bfloat16"] == (False, "", "pass")
    assert 'title="cpu bfloat16: failing"' in client.get(MATRIX, {"layer": "verified"}).text


def test_an_op_shows_what_added_each_cell_and_its_results(client, paddle):
    skipped = "@unittest.skipIf(a < b, 'why')\n" + op_test(
        "TestNew", "reduce_sum", extra="        f(atol=0.5)"
    )
    paddle.merge({CASES[1]: "wrong"}, title="<i>Support</i> bf16", files=BF16)
    paddle.merge(files={"test/test_new.py": skipped})
    paddle.runner.work()
    page = client.get("/r/project/ops/sum/")
    text = text_of(page)

    assert f"sum cpu float32 {KERNELS}/cpu/sum_kernel.cc:2 #1" in text
    assert f"sum cpu bfloat16 {KERNELS}/cpu/sum_bf16.cc:1 #2" in text
    assert "tolerance 0.5 · skipped if a &lt; b" in text
    assert "Changes that touched it 3" in text
    assert re.findall(r'data-state="(\w+)" title="#', page.text) == ["pass", "wrong", "pass"]
    assert "<i>Support" not in page.text


def test_a_change_names_its_cells_and_what_was_not_checked(client, paddle):
    files = BF16 | {
        f"{KERNELS}/cpu/activation_kernel.cc": register("relu"),
        f"{KERNELS}/gpu/norm_kernel.cu": "x",
        f"{KERNELS}/cpu/beam_kernel.cc": register("beam"),
    }
    address = change_at(paddle.merge(files=files)).get_absolute_url()
    assert "covered by opcheck: residual_norm, sum, tanh Touched, and not checked: beam." in text_of(
        client.get(address)
    )

    paddle.runner.work()  # which has no cases of the fused norm
    text = text_of(client.get(address))
    assert "covered by opcheck: sum (cpu) Touched, and not checked: beam, residual_norm, tanh." in text
    assert "+2 −2 cells, 2 with no test" in text


def test_a_change_that_was_not_assessed_is_when_its_card_is_asked_for(client, paddle):
    Assessment.objects.all().delete()
    page = client.get(change_at(paddle.repo.head).get_absolute_url())
    assert not Assessment.objects.exists()
    assert "+7 −0 cells" in text_of(client.get(re.search(r'id="coverage" hx-get="(.*?)"', page.text)[1]))


def test_trends_and_comparisons_add_up(client, paddle):
    paddle.merge(files=BF16)
    last = paddle.merge(files={f"{KERNELS}/gpu/sum_kernel.cu": None})
    charts = client.get(f"{MATRIX}trends/").context["charts"]
    assert {each.label: [count for _, count in each.counts] for each in charts} == {
        "cpu": [0, 4, 5, 5],
        "cuda": [0, 3, 1, 1],
        "rocm": [0, 2, 0, 0],
    }
    assert "1 cell added, 2 removed" in text_of(
        client.get(f"{MATRIX}compare/", {"base": "1", "head": last[:8]})
    )
    assert "2 cells added, 1 removed" in text_of(
        client.get(f"{MATRIX}compare/", {"base": "main", "head": "#1"})
    )


def test_a_framework_without_a_scanner_has_the_other_layers(client, world):
    world.merge(files={"lib.py": "def mean(x): ...", "test_lib.py": "def test_mean(): ..."})
    world.runner.work()
    (row,) = (each for each in exported(client, q="mean", dtype="float32") if each["kernel"] == "mean")

    assert (row["registered_at"], row["tested"], row["verified"]) == ("", "tested", "pass")
    assert "lib.py:1" in text_of(client.get("/r/project/ops/mean/"))
    for page in ("", "trends/", "compare/?base=main"):
        assert "No scanner" in text_of(client.get(MATRIX + page))


def test_the_matrix_verifies_a_repositorys_own_op_and_no_inherited_one(client, world):
    report = replace(report_of({}, (*CASES, "my_gate/forward/float32/basic")), inherited=("mean",))
    world.merge(lambda job: done(report), files={"lib.py": "def my_gate(x): ...\n"})
    world.runner.work()
    verified = {row["kernel"] for row in exported(client, dtype="float32") if row["verified"] == "pass"}
    assert verified == {"sum", "my_gate"}


@pytest.mark.parametrize("changes", [1, 4])
def test_queries_do_not_grow_with_the_history(client, paddle, django_assert_max_num_queries, changes):
    for number in range(changes):
        paddle.merge(files={f"{KERNELS}/cpu/sum{number}.cc": register("sum", "CPU", f"int{8 << number}_t")})
    paddle.runner.work()
    client.get(MATRIX)  # the scan's queries are the worker's
    for address, most in ((MATRIX, 12), ("/r/project/ops/sum/", 19), (f"{MATRIX}trends/", 12)):
        with django_assert_max_num_queries(most):
            assert client.get(address).status_code == 200


def test_what_is_private_or_unknown_is_not_found(client, admin_client, paddle):
    pages = [MATRIX + page for page in ("", "trends/", "compare/", "unresolved/")]
    pages += [
        "/r/project/coverage.csv",
        "/r/project/ops/sum/",
        f"{MATRIX}changes/{change_at(paddle.repo.head).pk}/",
    ]
    for address in (
        f"{MATRIX}?at=--all",
        f"{MATRIX}?at=%00",
        "/r/project/ops/nothing/",
        f"{MATRIX}changes/999/",
    ):
        assert client.get(address).status_code == 404
    Repository.objects.update(private=True)
    assert {client.get(each).status_code for each in pages} == {404}
    assert {admin_client.get(each).status_code for each in pages} == {200}
