import subprocess
import sys

from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Repository
from opcheck.sample import minigrad
from tests.dashboard.insights.scene import FLAKY, MEAN, land, propose, results
from tests.dashboard.world import SUM, change_at, done, report_of

ROOT = "/r/project"


def pages(scene):
    check = change_at(scene.broken).checks.get()
    return {
        "front": "/",
        "overview": f"{ROOT}/overview/",
        "grid": f"{ROOT}/grid/",
        "changes": f"{ROOT}/",
        "pulls": f"{ROOT}/pulls/",
        "merged": change_at(scene.broken).get_absolute_url(),
        "proposed": change_at(scene.proposed).get_absolute_url(),
        "moved": f"/checks/{check.pk}/regressed/",
        "run": check.head.run.get_absolute_url(),
        "case": f"{ROOT}/case/?id={SUM}",
        "ops": f"{ROOT}/ops/",
        "op": f"{ROOT}/charts/?op=sum",
        "compare": f"{ROOT}/compare/?base=v1.0&head=v1.1",
        "flaky": f"{ROOT}/flaky/",
        "runners": "/runners/",
        "search": "/search/?q=speed+sum",
    }


QUERIES = {
    "front": 15,
    "overview": 36,
    "grid": 9,
    "changes": 14,
    "pulls": 4,
    "merged": 32,
    "proposed": 36,
    "moved": 4,
    "run": 8,
    "case": 20,
    "ops": 7,
    "op": 13,
    "compare": 22,
    "flaky": 9,
    "runners": 7,
    "search": 10,
}


def test_each_page_takes_a_fixed_number_of_queries(client, world, scene):
    def count(url):
        client.get(url)  # a process reads each list of cases once
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    world.merge(results({SUM: "wrong"}))
    assert {name: count(url) for name, url in pages(scene).items()} == QUERIES
    land(world, "Speed up sum again", results({SUM: "wrong", MEAN: "wrong"}))
    propose(world, 78, "Another", results({SUM: "wrong", MEAN: "wrong", FLAKY: "wrong"}))
    world.merge_all([{}, {}])
    assert {name: count(url) for name, url in pages(scene).items()} == QUERIES


def test_odd_parameters_break_no_page_and_a_private_one_needs_a_login(client, scene):
    keys = ("before", "page", "span", "variant", "tier", "only", "verdict", "size", "move", "dtype", "cases")
    for value in ("1", "999999999", "-1", "9" * 30, "²<b>"):
        odd = "&".join(f"{key}={value}" for key in keys)
        for url in pages(scene).values():
            reply = client.get(f"{url}{'&' if '?' in url else '?'}{odd}")
            assert (url, reply.status_code, "²<b>" in reply.text) == (url, 200, False)
    for tail in (
        "case/",
        "case/?id=sum",
        f"case/?id={SUM}&at=x",
        "charts/",
        "charts/?op=su",
        "compare/?base=-x",
    ):
        assert client.get(f"{ROOT}/{tail}").status_code == 404
    assert MEAN in client.get(f"{ROOT}/compare/?base=v1.1&head=%2377").text

    addresses = [url for url in pages(scene).values() if url.startswith(ROOT)]
    Repository.objects.update(private=True)
    assert {client.get(url).status_code for url in [*addresses, f"{ROOT}/case/repro.py?id={SUM}"]} == {404}


def test_a_page_without_results_says_what_to_do(client, world):
    for tail in ("overview/", "grid/", "ops/"):
        assert "opwatch verify project" in client.get(f"{ROOT}/{tail}").text
    assert "rerun its change" in client.get(f"{ROOT}/flaky/").text
    assert "has never been run" in client.get(f"{ROOT}/compare/?base=main").text
    Repository.objects.create(name="new", source="/nowhere")
    assert "has not been read yet" in client.get("/r/new/grid/").text


def test_ids_of_any_shape_have_their_pages(client, world):
    ids = ("plain", "/x", "../..", "a/b", "<i>/&/#/?")

    def script(statuses):
        return lambda job: done(report_of(statuses, job.selection.ids or ids, job.selection.repeats))

    world.runner.script[world.repo.head] = script({})
    sha = world.merge(script(dict.fromkeys(ids, "wrong")))
    world.runner.work()
    addresses = [(f"{ROOT}/{tail}/", {}) for tail in ("overview", "grid", "ops", f"changes/{sha}")]
    addresses += [(f"{ROOT}/case/", {"id": id}) for id in ids]
    addresses += [(f"{ROOT}/charts/", {"op": id.partition("/")[0]}) for id in ids]
    for url, query in addresses:
        reply = client.get(url, query)
        assert (url, query, reply.status_code, "<i>/" in reply.text) == (url, query, 200, False)


def test_the_script_of_a_case_runs_and_fails_on_the_recorded_element(client, world, tmp_path):
    case = "exp/forward/float32/basic"
    world.runner.script[world.repo.head] = lambda job: done(report_of({}, [case], job.selection.repeats))
    world.merge(lambda job: done(report_of({case: "wrong"}, [case], job.selection.repeats)))
    world.runner.work()
    script = tmp_path / "repro.py"
    script.write_bytes(client.get(f"{ROOT}/case/repro.py", {"id": case}).content)
    ran = subprocess.run(
        [sys.executable, script],
        env={"PYTHONPATH": f"{minigrad.__path__[0]}/.."},
        capture_output=True,
        text=True,
    )
    assert ran.stdout.startswith("float32 [[")
    assert "assert abs(got[2, 17] - 1.25) <= 0.001" in ran.stderr
