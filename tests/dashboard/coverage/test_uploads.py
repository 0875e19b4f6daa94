import pytest
from django.test import Client

from dashboard.coverage.models import LineReport
from tests.changes.coverage.test_reports import cobertura, lcov
from tests.dashboard.coverage.test_pages import exported, text_of
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS

IMPL, API = f"{KERNELS}/impl/sum_kernel_impl.h", "python/paddle/math.py"
NATIVE = lcov({f"/ci/{IMPL}": {1: 3, 2: 0, 3: 0, 4: 1}, "/usr/include/vector": {1: 1}})


@pytest.fixture
def upload(paddle):
    token = paddle.repository.upload_tokens.create(name="their CI").issue_token()

    def send(body, name="project", token=token, **query):
        return Client(headers={"Authorization": f"Bearer {token}"}).post(
            f"/api/v1/repositories/{name}/coverage",
            body,
            content_type="application/x-www-form-urlencoded",
            query_params={"commit": paddle.repo.head, **query},
        )

    return send


def test_reports_land_on_their_ops_and_on_the_changed_lines(client, admin_client, paddle, upload):
    paddle.repo.commit("Newer than the last fetch (#2)", {IMPL: f"{FRAMEWORK[IMPL]}a;\nb;\nc;\n"})
    native = upload(NATIVE).json()
    python = upload(cobertura({"paddle/math.py": {2: 1, 3: 1, 7: 0}})).json()

    assert native["ops"] == {"sum": {"covered": 2, "measured": 4}}
    assert native["changed_lines"] == {"covered": 1, "measured": 3}
    assert native["unmatched_examples"] == ["/usr/include/vector"]
    assert python["ops"] == {
        "residual_norm": {"covered": 0, "measured": 1},
        "sum": {"covered": 2, "measured": 2},
    }
    assert "1 of 3 changed lines ran" in text_of(client.get(native["url"]))
    assert f"{IMPL} 2–3 2 of 4 {API} 2 of 2" in text_of(client.get("/r/project/ops/sum/"))
    assert "66%" in text_of(client.get("/r/project/coverage/"))
    assert exported(client, q="sum", at="#1")[0]["op_lines_measured"] == ""
    assert "lcov" in admin_client.get("/admin/coverage/linereport/").text


def test_a_label_is_replaced_and_different_labels_add_up(client, upload):
    def covered():
        return exported(client, q="sum")[0]["op_lines_covered"]

    upload(lcov({IMPL: {1: 1, 2: 1}}), label="cpu")
    upload(lcov({IMPL: {1: 1, 2: 0}}), label="cpu")
    assert covered() == "1"
    upload(lcov({IMPL: {1: 0, 2: 1}}), label="gpu")
    assert covered() == "2"


def test_a_refused_upload_says_why_and_loses_nothing(upload, settings):
    upload(NATIVE)
    stored = list(LineReport.objects.values())
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    refusals = [
        (upload(NATIVE, token="wrong"), 401, "Unauthorized"),
        (upload(NATIVE, name="other"), 403, "another repository"),
        (upload(NATIVE * 100), 413, "larger than"),
        (upload("SF:a\nDA:1\n"), 422, "Line 2"),
        (upload(lcov({"/else/where.c": {1: 1}})), 422, "/else/where.c"),
        (upload(NATIVE, commit="f" * 40), 422, "not the head of a change"),
    ]
    for reply, status, words in refusals:
        assert (reply.status_code, words in reply.text) == (status, True)
    assert list(LineReport.objects.values()) == stored
