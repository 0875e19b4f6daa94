"""No request scans, reads or splits in the web process: it puts a job in line, and says so."""

import shutil
from contextlib import contextmanager

import pytest

from dashboard.coverage import scan_results
from dashboard.coverage.models import Assessment
from dashboard.lineage.models import TracedHistory, TracedPull
from dashboard.models import Repository
from dashboard.on_demand import asking, tasks
from dashboard.on_demand.models import Job
from dashboard.splits.models import Split
from dashboard.triage.models import Reading
from tests.site.conftest import text_of
from tests.site.routes import all_routes

HEAVY = (
    "dashboard.coverage.scanner.take_inventory",
    "dashboard.lineage.updating.trace",
    "dashboard.triage.reading.examine",
    "dashboard.triage.reading.route",
    "changes.split.splitting.open_change",
)


@pytest.fixture
def urls(stage):
    return [route.url(stage) for route in all_routes() if not route.in_admin]


@pytest.fixture
def away(urls, settings, monkeypatch):  # some of those name a finding, which this deletes
    """Nothing has been worked out yet. Within the block the worker is away, and heavy work fails."""
    Repository.objects.update(private=False)
    for model in (Assessment, Reading, TracedHistory, TracedPull):
        model.objects.all().delete()
    shutil.rmtree(settings.OPWATCH_HOME / "scan-results", ignore_errors=True)
    scan_results._read.cache_clear()

    @contextmanager
    def block():
        with monkeypatch.context() as patch:
            patch.setattr(tasks.do_next, "delay", lambda _: None)
            patch.setattr(asking, "PROGRAM_WAITS_SECONDS", 0)
            for name in HEAVY:
                patch.setattr(name, lambda *_, name=name, **__: pytest.fail(f"a request called {name}"))
            yield

    return block


def test_every_route_leaves_its_heavy_work_to_the_worker_and_says_so(urls, client, away):
    with away():
        replies = {url: client.get(url) for url in urls}
    waiting = {url: reply for url, reply in replies.items() if reply.status_code in (202, 429)}
    assert [url for url, reply in replies.items() if reply.status_code >= 500] == []
    assert len(waiting) > 15
    for url, reply in waiting.items():
        assert "is done last" in text_of(reply), url
        is_a_page = not url.startswith("/api/") and ".csv" not in url
        assert (reply.status_code == 202, 'hx-get="' in text_of(reply)) == (is_a_page, is_a_page), url
        assert is_a_page or reply["Retry-After"], url
    jobs = list(Job.objects.values_list("function", flat=True))
    assert (len(set(jobs)), len(jobs) < 10) == (5, True)

    tasks.sweep()
    with away():
        assert {url: status for url in waiting if (status := client.get(url).status_code) != 200} == {}
    assert not Job.objects.exists()


def test_a_split_waits_in_line_and_is_not_stored_until_its_turn(stage, client, away, monkeypatch):
    Split.objects.all().delete()
    page, api = (
        f"/r/{stage.repository}/splits/{stage.proposed.pk}/",
        f"/api/v1/changes/{stage.merged.pk}/split",
    )
    with away():
        monkeypatch.setattr(asking, "MOST_WAITING", 1)
        assert "This is being worked out" in text_of(client.get(page))
        refused = client.get(api).json()
    assert (refused["state"], "not in line yet" in refused["waiting"]) == ("pending", True)
    assert (Split.objects.count(), Job.objects.count()) == (0, 1)

    tasks.sweep()
    assert Split.objects.get().state == "done"
    assert client.get(api).json()["state"] == "done"


def test_an_edit_that_outlasts_its_request_is_still_made_and_logged(stage, away):
    url, script = f"/api/v1/changes/{stage.proposed.pk}/split", stage.script("admin")
    edit = {"action": "rename", "part": 1, "title": "A better title"}
    body = {"version": script.get(url).json()["version"], "edit": edit}
    with away():
        assert script.post(f"{url}/edits", body, "application/json").status_code == 429
    tasks.sweep()
    assert script.post(f"{url}/edits", body, "application/json").json()["edited_by"] == "admin"
    assert stage.users["admin"].logentry_set.filter(change_message__startswith="Renamed part 1").count() == 1
