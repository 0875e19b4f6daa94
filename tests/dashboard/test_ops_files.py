"""A repository's own op file, on the server, which stores it and never runs it."""

from dataclasses import replace

import pytest
from django.core.management import CommandError

from dashboard import tasks
from dashboard.config import SIZE_LIMIT
from dashboard.insights.queries.health import health
from dashboard.insights.queries.ops import op_list
from dashboard.models import Check, Mute, Repository
from opcheck.core.errors import BadInput
from tests.dashboard.test_admin import mute
from tests.dashboard.world import ScriptedRunner, change_at, done, report_of

OPS = "\n# 加倍\nraise SystemExit('The server ran it')\n"
SETTINGS = 'target = "sample"\nops_file = "ops.py"\n'
DOUBLE = "double/forward/float32/basic"


def configure(world, content, settings=""):
    (world.repo.path.parent / "ops.py").write_bytes(content)
    world.configure(SETTINGS + settings)


def test_it_goes_only_to_a_runner_that_says_it_will_run_it(world):
    configure(world, OPS.replace("\n", "\r\n").encode("utf-8-sig"))
    head = world.merge()
    assert Check.objects.get(tier="quick").reason == "No cpu runner with support for op files is attached."

    able = ScriptedRunner("able", says={"ops_files": True})  # on the very same platform
    tasks.sweep()
    assert world.runner.claim() is None
    able.work()
    assert {job.recipe.ops_file for job in able.jobs} == {OPS.rstrip()}
    assert world.verdicts(head) == ["unchanged"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"\n\nOPS = [", "the op file is not valid Python: .* line 3"),
        (b"#" * (SIZE_LIMIT + 1), "the op file is larger than 1 MiB"),
        ("# 加倍".encode("gbk"), "ops.py is not UTF-8"),
    ],
    ids=["syntax", "size", "encoding"],
)
def test_a_bad_one_is_refused_with_its_cause(world, content, complaint):
    with pytest.raises((BadInput, CommandError), match=complaint):
        configure(world, content)


def test_the_admin_takes_one_and_then_any_ops_name(world, admin_client):
    def save(ops_file):
        form = {"name": "project", "source": world.repository.source, "preset": "custom"}
        form |= {"overrides": 'ops = ["double"]', "ops_file": ops_file}
        form |= {"branches-TOTAL_FORMS": 0, "branches-INITIAL_FORMS": 0}
        return admin_client.post(f"/admin/dashboard/repository/{world.repository.pk}/change/", form).text

    assert "opcheck has no op" in save("")
    assert "line 2" in save("\r\nOPS = [")
    save("\ufeff" + OPS.replace("\n", "\r\n"))
    repository = Repository.objects.get()
    assert (repository.ops_file, repository.config.variants["cpu"].ops) == (OPS.rstrip(), ["double"])


def test_an_op_known_only_from_reports_has_its_pages_and_can_be_muted(world, admin_client):
    configure(world, OPS.encode(), 'ops = ["double"]')
    world.runner = runner = ScriptedRunner("able", says={"ops_files": True})
    runner.script[world.repo.head] = lambda job: done(report_of({}, [DOUBLE], job.selection.repeats))
    head = world.merge(lambda job: done(report_of({DOUBLE: "wrong"}, [DOUBLE], job.selection.repeats)))
    runner.work()

    command = f"opcheck repro {DOUBLE} --target sample --ops OPS.py"
    assert command in admin_client.get(change_at(head).get_absolute_url()).text
    assert command in admin_client.get("/r/project/case/repro.py", {"id": DOUBLE}).text
    for page in ("overview/", "grid/", "ops/", "charts/?op=double", f"case/?id={DOUBLE}"):
        assert "double" in admin_client.get(f"/r/project/{page}").text

    for pattern in ("doubel/*", "double/*"):
        mute(admin_client, world, pattern=pattern)
    assert [each.pattern for each in Mute.objects.all()] == ["double/*"]
    assert world.verdicts(head) == ["unchanged"]


def test_an_inherited_op_is_marked_and_not_counted_as_checked(world, client):
    head = world.merge(lambda job: done(replace(report_of({}), inherited=("sum",))))
    world.runner.work()

    run, branch = change_at(head).checks.get().head.run, world.repository.branches.get()
    assert {each.op: each.checked for each in run.ops.all()} == {"sum": 0, "mean": 1}
    assert [each.checked for each in health(branch).variants] == [1]
    assert {op.name: op.cells[0].state for op in op_list(branch).ops} == {"sum": "unchecked", "mean": "pass"}
    assert 'title="sum: not checked"' in client.get("/r/project/grid/").text
    for address in (run.get_absolute_url(), "/r/project/ops/"):
        [before, _] = client.get(address).text.split(">inherited<")
        assert before.rpartition("<code>")[2].startswith("sum<")
