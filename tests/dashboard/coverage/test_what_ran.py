import re

import pytest

from dashboard.coverage.matrix import QUESTIONS, Matrix
from dashboard.coverage.observed import Verified
from dashboard.coverage.snapshots import Kernel, Snapshot
from dashboard.coverage.support import MovedCell, SupportMove, in_sentences
from opcheck.core.report import Status
from opcheck.recorded.calls import Call
from opcheck.registry.cells import Registry, Site
from opcheck.registry.recorded import RecordedApis
from tests.dashboard.coverage.test_pages import MATRIX, exported, text_of
from tests.dashboard.world import change_at, done, report_of

BF16 = ("cpu", "bfloat16")
# Each with its status before the change and after it.
CASES = {
    "sum/forward/float32/basic": ("pass", "pass"),
    "sum/forward/float32/empty": ("unsupported", "pass"),
    "sum/forward/bfloat16/basic": ("unsupported", "pass"),
    "sum/forward/bfloat16/empty": ("unsupported", "unsupported"),
    "sum/backward/bfloat16/basic": ("unsupported", "pass"),
    "mean/forward/bfloat16/basic": ("unsupported", "imprecise"),
    "acme.clip_grad/forward/float64/basic": ("pass", "unsupported"),
    "acme.clip_grad/forward/float32/basic": ("wrong", "wrong"),
    "acme.clip_grad/forward/float16/basic": ("skipped", "skipped"),
    "acme.clip_grad/forward/bfloat16/basic": ("pass", "pass"),
    "acme.clip_grad/backward/float32/basic": ("unsupported", "pass"),
}


def scripted(side):
    statuses = {id: each[side] for id, each in CASES.items()}
    return lambda job: done(report_of(statuses, job.selection.ids or CASES, job.selection.repeats))


def test_results_alone_give_the_matrix_and_a_changes_dtypes(client, world):
    world.merge(scripted(0))
    change = change_at(world.merge(scripted(1)))
    world.runner.work()

    rows = [row for row in exported(client, q="acme.") if row["kernel"] == "acme.clip_grad"]
    assert {row["dtype"]: (row["support"], row["verified"]) for row in rows} == {
        "float64": ("refused", "unchecked"),
        "float32": ("wrong", "failing"),
        "float16": ("not tried", "unchecked"),
        "bfloat16": ("works", "pass"),
    }
    assert "Works 0 1 1 Wrong 0 1 0 Refused 1 0 0 Not tried 1 0 1" in text_of(
        client.get(MATRIX, {"q": "acme"})
    )
    refused = client.get(MATRIX, {"question": "refused"}).text
    assert re.findall(r'scope="row" title="(.*?)"', refused) == ["acme.clip_grad"]
    assert "acme" not in client.get(MATRIX, {"layer": "tested"}).text
    assert 'title="cpu float64: refused"' in client.get("/r/project/ops/acme.clip_grad/").text

    assert (
        "Removes float64 from acme.clip_grad (as run on cpu) Adds bfloat16 to mean and sum (as run on cpu) "
        "Adds float32 gradients to acme.clip_grad (as run on cpu)"
    ) in text_of(client.get(change.get_absolute_url()))
    moves = client.get(f"/api/v1/changes/{change.pk}/coverage").json()["support"]
    assert [each["ops"] for each in moves] == [["acme.clip_grad"], ["mean", "sum"], ["acme.clip_grad"]]


def test_a_sentence_joins_only_what_moved_alike():
    cells = [("cpu", "sum", "bfloat16"), ("cuda", "sum", "bfloat16"), ("cpu", "sum", "float16")]
    cells += [("cpu", "mean", "bfloat16"), ("cpu", "mean", "float16")]
    assert set(in_sentences(MovedCell(True, on, op, False, dtype) for on, op, dtype in cells)) == {
        SupportMove(True, False, ("float16", "bfloat16"), ("cpu",), ("mean",)),
        SupportMove(True, False, ("float16",), ("cpu",), ("sum",)),
        SupportMove(True, False, ("bfloat16",), ("cpu", "cuda"), ("sum",)),
    }


@pytest.mark.parametrize(
    ("results", "state"),
    [
        ({"paddle.sum": "unsupported"}, "refused"),
        ({"paddle.sum": "wrong", "sum": "pass"}, "failing"),
        ({"paddle.sum": "unsupported", "sum": "pass"}, "pass"),
        ({"sum": "unsupported"}, "refused"),
        ({"paddle.nansum": "wrong"}, "unchecked"),
        ({"var": "unsupported"}, "unchecked"),
    ],
)
def test_a_kernel_answers_only_for_the_calls_that_run_it_alone(results, state):
    kernel = Kernel("sum", "sum", False, {BF16: Site("sum.cc", 1, frozenset({"cpu"}))})
    snapshot = Snapshot(True, Registry(), [kernel], {}, {}, {"sum": ["sum", "var"], "pow": ["var"]})
    verified = Verified({(name, False): {BF16: Status(each)} for name, each in results.items()}, [])
    calls = [Call("paddle.sum", kernels=("reduce_sum",)), Call("paddle.nansum", kernels=("isnan", "sum"))]
    matrix = Matrix(snapshot, verified, {}, RecordedApis(calls))

    assert matrix.checked(kernel) == {BF16: state}
    assert bool(QUESTIONS["registered-not-working"].answers(matrix, kernel)) == (
        state in ("refused", "failing")
    )
    assert kernel in matrix.search("paddle.nansum")
