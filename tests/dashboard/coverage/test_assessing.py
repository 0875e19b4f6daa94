import shutil
from dataclasses import replace

import pytest
from django.core.management import call_command

from dashboard.coverage import reported_ops, tasks
from dashboard.coverage.card import card_of
from dashboard.coverage.models import Assessment, CellMove, TouchedOp
from dashboard.coverage.touched import Touched, touched_by
from dashboard.models import Change
from opwatch.celery import app
from tests.dashboard.world import CASES, change_at, done, ingest, report_of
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


@pytest.fixture
def stale(paddle):
    """A change as an earlier release stored it: with no basis, and with the wrong op."""
    change = change_at(paddle.merge(files={f"{KERNELS}/cpu/abs.cc": register("abs")}))
    Assessment.objects.update(basis="")
    TouchedOp.objects.filter(assessment=change.pk).update(op="wrong")
    return change


@pytest.mark.parametrize("read", [touched_by, lambda change: tasks.assess_history()])
def test_a_stale_assessment_is_worked_out_again_once(stale, read):
    cells = CellMove.objects.count()
    read(stale)
    rows = list(TouchedOp.objects.filter(assessment=stale.pk))
    assert ([row.op for row in rows], CellMove.objects.count()) == (["abs"], cells)
    read(stale)
    assert list(TouchedOp.objects.filter(assessment=stale.pk)) == rows


def test_a_stale_assessment_stays_where_its_source_is_gone(paddle, stale):
    shutil.rmtree(paddle.repo.path)
    tasks.assess_history()
    assert touched_by(stale).ops == ("wrong",)


def test_a_stale_assessment_stays_where_its_base_is_gone(stale):
    Change.objects.filter(pk=stale.pk).update(base="1" * 40)
    tasks.assess_history()
    assert touched_by(Change.objects.get(pk=stale.pk)).ops == ("wrong",)


def test_an_op_of_the_repositorys_own_is_known_once_a_report_has_it(world, monkeypatch):
    monkeypatch.setattr(reported_ops, "MOST_OPS", 1)
    ids = (*CASES, *(f"{op}/forward/float32/basic" for op in ("a.b", "my_gate", "one_too_many")))
    source = {"lib/gates.py": "def my_gate_forward(x): ...\n"}
    change = change_at(world.merge(lambda job: done(report_of({}, ids)), files=source))
    assert touched_by(change).ops == ()

    world.runner.work()
    assert reported_ops.reported_ops(world.repository) == {"my_gate"}
    assert touched_by(change) == Touched(("my_gate",), ("my_gate",))
    assert card_of(Assessment.objects.get(change=change)).checked == {"my_gate": ["cpu"]}


def test_an_inherited_op_is_touched_and_not_checked(world):
    report = replace(report_of({}), inherited=("mean",))
    source = {"lib/ops.py": "def sum(x): ...\ndef mean(x): ...\n"}
    change = change_at(world.merge(lambda job: done(report), files=source))
    world.runner.work()

    card = card_of(Assessment.objects.get(change=change))
    assert (card.checked, card.unchecked) == ({"sum": ["cpu"]}, ["mean"])
