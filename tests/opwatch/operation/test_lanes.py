"""Requests of one kind never wait for those of another."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.urls import reverse

from opwatch.operation.lanes import SIZES, Lanes, lane_of
from tests.toy import wait_for


class Site:
    """Its requests to /stuck hang, and those to /sleep wait as for a worker."""

    def __init__(self):
        self.go, self.inside, self.connections = threading.Event(), [], set()
        self._lanes = Lanes(self._serve)

    def get(self, path, method="GET"):
        said = []
        list(self._lanes({"REQUEST_METHOD": method, "PATH_INFO": path}, lambda *reply: said.extend(reply)))
        return int(said[0][:3]), dict(said[1])

    def _serve(self, environ, start_response):
        self.inside.append(path := environ["PATH_INFO"])
        self.connections.add(id(connections["default"]))
        if path == "/stuck":
            self.go.wait(120)
        while path == "/sleep" and not self.go.is_set():
            environ["opwatch.sleep"](0.01)
        if path == "/broken":
            raise ValueError
        start_response("200 OK", [])
        return [b""]


@pytest.fixture
def site():
    site = Site()
    with ThreadPoolExecutor(200) as site.clients:
        yield site
        site.go.set()


@pytest.mark.parametrize(("method", "lane"), [("GET", "pages"), ("POST", "actions")])
def test_a_full_lane_turns_its_own_away_and_holds_up_no_other(site, method, lane):
    turns, places, _ = SIZES[lane]
    crowd = [site.clients.submit(site.get, "/stuck", method) for _ in range(places + 2)]
    wait_for(lambda: sum(each.done() for each in crowd) == 2 and len(site.inside) == turns, pause=0.01)
    status, headers = site.get("/", method)
    assert (status, "Retry-After" in headers) == (429, True)
    others = ["livez", "readyz", "healthz", "webhook", "runner:claim"]
    assert {site.get(reverse(name), method)[0] for name in others} == {200}

    site.connections.clear()
    site.go.set()
    assert sorted(each.result()[0] for each in crowd) == [200] * places + [429] * 2
    assert len(site.connections) <= turns


def test_a_request_that_waits_for_a_worker_or_fails_keeps_no_turn(site):
    turns, places, _ = SIZES["pages"]
    for _ in range(places + 1):
        with pytest.raises(ValueError):  # noqa: PT011
            site.get("/broken")
    waiting = [site.clients.submit(site.get, "/sleep") for _ in range(3 * turns)]
    wait_for(lambda: site.inside.count("/sleep") == len(waiting), pause=0.01)
    assert site.get("/")[0] == 200
    assert not any(each.done() for each in waiting)


def test_pages_that_end_within_their_head_start_go_one_at_a_time(monkeypatch):
    monkeypatch.setitem(SIZES, "pages", SIZES["pages"]._replace(head_start=120))
    site = Site()
    with ThreadPoolExecutor(20) as clients:
        crowd = [clients.submit(site.get, "/stuck") for _ in range(20)]
        wait_for(lambda: site.inside, pause=0.01)
        site.go.set()
    assert ({each.result()[0] for each in crowd}, len(site.connections)) == ({200}, 1)


def test_no_address_of_a_repository_is_in_a_lane_of_the_machines():
    assert {lane_of("GET", path) for path in ("/runners/", "/r/livez/", "/github/pulls/1/refresh/")} == {
        "pages"
    }
