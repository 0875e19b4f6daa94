"""A runner keeps in touch with the server through trouble on either side."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from uuid import uuid4

import pytest

from runner import broker, worker
from runner.client import Server
from runner.protocol import Ending, Outcome, Welcome


class StrictProxy(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if fits := len(body) < 1000:
            self.server.passed_on.append(json.loads(body))
        self.send_response(204 if fits else 413)
        self.end_headers()


def test_a_report_that_the_proxy_refuses_ends_the_attempt_with_that_cause(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), StrictProxy) as proxy:
        proxy.passed_on = []
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        server = Server(f"http://127.0.0.1:{proxy.server_port}", "a-token")
        server.report(uuid4(), Outcome(ending=Ending.DONE, log="x" * 1000))
        proxy.shutdown()

    [outcome] = proxy.passed_on
    assert outcome["ending"] == "broken"
    assert "proxy" in outcome["problem"]


@pytest.mark.parametrize("failing", ["hello", "self-test"])
def test_the_heartbeat_outlasts_a_fault_of_the_host(failing):
    welcome = Welcome(name="one", broker_url="", heartbeat_seconds=0, work_waiting=False)
    faults = {failing: OSError("No space left on device")}
    stopping = threading.Event()

    def fail_once(step):
        if step in faults:
            raise faults.pop(step)

    def hello():
        fail_once("hello")
        stopping.set()
        return welcome

    self_test = SimpleNamespace(retry_if_due=lambda: fail_once("self-test"))
    worker._beat(SimpleNamespace(stopping=stopping, hello=hello, self_test=self_test), welcome, None)

    assert stopping.is_set()
    assert not faults


@pytest.mark.filterwarnings("ignore:The ``noload`` loader")  # in kombu
@pytest.mark.parametrize("name", ["维护者 的家", "feature%2Fnorms", "what?#"])
def test_the_embedded_broker_works_in_a_home_of_any_name(tmp_path, name):
    (tmp_path / name).mkdir()
    url = f"{broker.SQLITE}{tmp_path / name / 'broker.sqlite3'}"
    with broker.connect(url).connection_for_write() as connection, connection.SimpleQueue("runs") as queue:
        queue.put("wake")
        assert queue.get(timeout=30).payload == "wake"
    assert broker.problem_with(url) == ""
    assert [path.name for path in tmp_path.iterdir()] == [name]
