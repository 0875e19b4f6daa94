"""The queues of the server's own tasks, and their ages."""

import time

from opwatch.celery import app
from opwatch.diagnoses import diagnose
from opwatch.operation import task_ages
from opwatch.queues import BACKGROUND, QUEUES, VERDICTS
from tests.opwatch.operation.test_metrics import scrape


def test_every_task_has_one_queue():
    app.loader.import_default_modules()
    ours = [name for name in app.tasks if name.startswith(("bot.", "dashboard.", "opwatch."))]
    assert sorted(ours) == sorted(task for queue in QUEUES.values() for task in queue.tasks), (
        "see opwatch/queues.py"
    )


def test_the_probe_the_metrics_and_the_doctor_name_a_queue_that_is_late(client):
    task_ages.note_pulse(VERDICTS, time.time() - 1000)
    task_ages.note_pulse(BACKGROUND, time.time() + 100)
    ready, metrics = client.get("/readyz"), scrape(client)
    late = {key: value for key, value in ready.json().items() if key.endswith("_tasks")}
    assert (ready.status_code, late.pop("visitors_tasks"), list(late)) == (
        200,
        "not started",
        ["verdicts_tasks"],
    )
    assert int(late["verdicts_tasks"].removesuffix(" s late")) > 990
    assert metrics["task_age_seconds", "verdicts"] > 990
    assert (metrics["task_age_seconds", "background"], metrics["task_age_seconds", "visitors"]) == (
        0,
        float("inf"),
    )
    assert [each.state for each in diagnose() if each.subject == "tasks"] == ["fault", "ok", "note"]


def test_crawlers_are_kept_off_all_but_a_few_pages(client):
    reply = client.get("/robots.txt")
    rules = [line for line in reply.text.splitlines() if line.startswith(("Allow", "Disallow"))]
    assert (reply["Content-Type"], rules[-1]) == ("text/plain", "Disallow: /")
    assert all(rule.endswith(("$", "/static/")) for rule in rules[:-1])
