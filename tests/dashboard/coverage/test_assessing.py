import shutil

from django.core.management import call_command

from dashboard.coverage import tasks
from dashboard.coverage.models import Assessment, CellMove
from dashboard.coverage.touched import Touched, touched_by
from dashboard.models import Change
from opwatch.celery import app
from tests.dashboard.world import change_at, ingest
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS, register


def test_a_new_change_is_assessed_when_it_comes(paddle):
    sha = paddle.merge(
        files={f"{KERNELS}/gpu/norm_kernel.cu": None, f"{KERNELS}/cpu/abs.cc": register("abs")}
    )
    assert Assessment.objects.filter(change=change_at(sha)).exists()
    assert touched_by(change_at(sha)) == Touched(
        ("abs", "residual_norm"), ("fused_layer_norm",), shared=False
    )


def test_old_history_waits_for_the_schedule_and_is_stored_once(repo):
    repo.commit("Start", FRAMEWORK)
    repo.commit("Add abs (#1)", {f"{KERNELS}/cpu/abs.cc": register("abs")})
    ingest(repo)
    assert not Assessment.objects.exists()

    assert tasks.assess_history.name in {entry["task"] for entry in app.conf.beat_schedule.values()}
    tasks.assess_history()
    tasks.assess_history()
    assert Assessment.objects.count() == 2
    assert [move.assessment.change for move in CellMove.objects.filter(op="abs")] == [change_at(repo.head)]


def test_the_edge_of_a_shallow_clone_adds_no_cells(repo, tmp_path):
    repo.commit("Start", FRAMEWORK)
    repo.commit("More", {"README.md": "Words"})
    call_command("ingest", str(repo.clone(tmp_path / "shallow", "--depth=1").path))

    assert touched_by(Change.objects.get()) == Touched(shared=True)
    assert not CellMove.objects.exists()


def test_a_source_that_is_gone_leaves_the_change_shared_and_unstored(client, repo):
    repo.commit("Start", FRAMEWORK)
    ingest(repo)
    shutil.rmtree(repo.path)
    tasks.assess_history()

    assert touched_by(Change.objects.get()).shared
    assert not Assessment.objects.exists()
    page = client.get("/r/project/coverage/")
    assert page.status_code == 503
    assert str(repo.path) not in page.text
