"""What a large body costs in memory. Limits and windows are scaled down, so that the bodies can be."""

import gzip
import io
import json
import tracemalloc

import pytest
from django.test import Client

from changes.coverage import reports
from dashboard.access import bodies
from dashboard.models import Attempt
from opcheck.core import json_stream, report_json
from opcheck.core.errors import BadInput
from opcheck.recorded import calls
from tests.changes.coverage.test_reports import cobertura, lcov

MB = 2**20
EMPTIES = b"[%b{}]" % (b"{}," * MB)


@pytest.fixture(autouse=True)
def _scaled_down(monkeypatch):
    monkeypatch.setattr(json_stream, "WINDOW", 4096)
    monkeypatch.setattr(json_stream, "MOST_VALUES", 2000)
    monkeypatch.setattr(report_json, "AT_ONCE", 4096)


def with_peak(action):
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def post(url, body, token="", client=None):
    """The reply, and the most memory that it took. The body waits outside, as in a socket."""
    client = client or Client(enforce_csrf_checks=True)
    client.cookies["csrftoken"] = "a" * 32

    def send(content):
        sent = {"wsgi.input": io.BytesIO(content), "CONTENT_LENGTH": str(len(content))}
        sent["CONTENT_TYPE"] = "application/x-www-form-urlencoded"
        return client.generic("POST", url, headers={"Authorization": f"Bearer {token}"}, **sent)

    send(b"?")  # for what the route imports
    return with_peak(lambda: send(body))


@pytest.fixture
def upload(world):
    world.configure("upload = true")
    token = world.repository.upload_tokens.create(name="their CI").issue_token()
    query = f"variant=cpu&commit={world.repo.head}"
    return lambda route, body: post(f"/api/v1/repositories/project/{route}?{query}", body, token)


def test_an_upload_that_cannot_be_taken_is_refused_without_being_held(upload, monkeypatch):
    monkeypatch.setattr(reports, "LONGEST_LINE", 10_000)
    monkeypatch.setattr(reports, "MOST_FILES", 1000)
    bomb = gzip.compress(bytes(MB)) * 3000
    many = range(MB // 8)
    for route, body, words in [
        ("reports", b'{"cases":%b}' % EMPTIES, "cases[0].id is missing"),
        ("reports", b'{"cases":[{"outcomes":%b}]}' % EMPTIES, "more than 2,000 values"),
        ("reports", b'{"trace":{"lines":%b}}' % EMPTIES, "more than 2,000 values"),
        ("reports", b"{%b}" % b",".join(b'"%d":0' % each for each in many), "more than 2,000 values"),
        ("reports", EMPTIES, "more than 2,000 values"),
        ("reports", b"[" * 3 * MB, "nested too deeply"),
        ("reports", bomb, "not JSON"),
        ("coverage", bomb, "uncompressed"),
        ("coverage", b"\n" * 3 * MB, "measures no lines"),
        ("coverage", b"SF:" + b"a" * 3 * MB, "Line 1 is longer"),
        ("coverage", b"".join(b"SF:%d\n" % each for each in many), "more than 1,000 files"),
        ("coverage", b"<coverage " + b" ".join(b'a%d=""' % each for each in many), "is longer"),
        ("coverage", b"<coverage><source>" + b"a\n" * MB, "is longer"),
        ("coverage", b"<coverage>" + b"".join(b"<a%d/>" % each for each in many), "names of elements"),
    ]:
        reply, peak = upload(route, body)
        assert (reply.status_code, words in reply.text, peak < 2 * MB) == (422, True, True), (
            reply.text,
            peak,
        )


@pytest.mark.parametrize("write", [lcov, cobertura])
def test_a_measured_line_takes_a_few_bytes(write, monkeypatch):
    monkeypatch.setattr(reports, "_PIECE", 1024)
    content = write({f"{each}.c": dict.fromkeys(range(300, 1300), 1) for each in range(10)}).encode()
    report, peak = with_peak(lambda: reports.read_report(content))
    assert sum(map(len, report.files.values())) == 10_000
    assert peak < 12 * 10_000


def test_a_report_takes_little_more_than_its_cases():
    cases = [{"id": f"sum/{each}", "status": "pass", "message": "a" * 100} for each in range(3000)]
    content = json.dumps({"cases": cases}).encode()
    (report, kept), peak = with_peak(lambda: (report_json.loads(content), tracemalloc.get_traced_memory()[0]))
    assert len(report.cases) == 3000
    assert peak < 1.3 * kept


def test_a_runners_messages(world):
    world.merge()
    report = f"/runner/v1/leases/{world.runner.claim().lease}/report"
    token = world.runner.row.issue_token()
    for url, body, status in [
        ("/runner/v1/hello", b'{"devices":%b}' % EMPTIES, 400),
        (report, b'{"ending":"done","timings":%b}' % EMPTIES, 400),
        (report, json.dumps({"ending": "done", "timings": [{}] * 900}).encode(), 422),
        (report, json.dumps({"ending": "done", "log": "a" * 3 * MB}).encode(), 422),
        (report, json.dumps({"ending": "done", "report": f'{{"cases":{EMPTIES.decode()}}}'}).encode(), 204),
    ]:
        reply, peak = post(url, body, token)
        assert (reply.status_code, len(reply.content) < 1000) == (status, True)
        assert peak < 2 * len(body) + 2 * MB
    assert "cases[0].id is missing" in Attempt.objects.get(state="broken").problem


def test_forms_and_webhooks(admin_client):
    form = b"username=" + b"%41" * MB
    for url, body, client, status, held in [
        ("/login/", form, None, 413, 0),
        ("/login/", b"a" * (bodies.MOST_BYTES + 1), admin_client, 413, 0),
        ("/runner/v1/hello", b"a" * (bodies.MOST_BYTES + 1), None, 413, 0),
        ("/github/webhook", bytes(26 * MB), None, 413, 0),
        ("/github/webhook", form, None, 403, len(form)),
    ]:
        reply, peak = post(url, body, client=client)
        assert (reply.status_code, peak < held + MB) == (status, True)
    assert post("/login/", b"a=" + b"a" * 3 * MB, client=admin_client)[0].status_code == 200


@pytest.mark.parametrize(
    ("text", "words"),
    [("\n" * MB + "?", f"Line {MB + 1} is not"), ("a\n" * 4 * MB, "20000 calls"), ("[]," * 2 * MB, "longer")],
    ids=["blank lines", "many lines", "one line"],
)
def test_a_recording(text, words):
    def refusal():
        with pytest.raises(BadInput, match=words):
            calls.loads(text)

    assert with_peak(refusal)[1] < 4 * MB
