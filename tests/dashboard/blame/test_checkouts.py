"""A checkout holds what a contributor's clone would, and where it cannot, nobody is blamed."""

import shutil
import tempfile
from pathlib import Path

import pytest

from dashboard.models import Attempt
from opcheck.core.report import Report
from runner.checkout import check_out, open_store
from tests.dashboard.blame.seen import page, press
from tests.dashboard.world import CASES, SUM, done, report_of
from tests.repos import Repo


@pytest.fixture
def reading(world, tmp_path):
    """A script that checks the commit out. SUM has the status that the one file named `sum` holds."""

    def outcome(job):
        def post(route, blobs=()):
            return world.runner.post(
                f"leases/{job.lease}/{route}", {"tree": job.revision.tree, "blobs": blobs}
            )

        if (listed := post("listing")).status_code == 410:
            cause = f"the server cannot read its files: {listed.json()['detail']}"
            return {"ending": "broken", "problem": f"The suite could not be started: {cause}"}
        into, store = Path(tempfile.mkdtemp(dir=tmp_path), "source"), open_store(tmp_path, job.revision.tree)
        check_out(store, listed.content, lambda blobs: post("blobs", blobs).content, into)
        if (found := next(into.rglob("sum"), None)) is None:
            return done(Report(import_error="ModuleNotFoundError: No module named 'fast_sums'"))
        return done(report_of({SUM: found.read_text()}, job.selection.ids or CASES, job.selection.repeats))

    world.merge(outcome, files={"sum": "pass"})
    return outcome


@pytest.fixture
def kernels(tmp_path):
    made = Repo.create(tmp_path / "public" / "kernels")
    made.commit("Right", {"sum": "pass"})
    return made


def test_a_submodules_code_is_run(world, reading, kernels):
    world.repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(kernels.path), "kernels")
    moved = world.merge(reading, files={"sum": None})
    Repo(world.repo.path / "kernels").commit("Wrong", {"sum": "wrong"})
    bumped = world.merge(reading)
    world.runner.work()
    assert [page(sha)[0] for sha in (moved, bumped)] == ["unchanged", "regression"]


def test_a_submodule_that_cannot_be_had_blames_nobody_until_its_place_is_allowed(
    world, reading, kernels, admin_client
):
    world.repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(kernels.path), "kernels")
    added, used = world.merge(reading), world.merge(reading, files={"sum": None})
    shutil.rmtree(world.repo.path / ".git" / "modules")
    world.runner.work()
    for verdict, words in map(page, (added, used)):
        assert (verdict, "The submodule kernels cannot be had" in words) == ("inconclusive", True)

    world.configure(f'target = "sample"\nsubmodules_from = ["{kernels.path.parent}"]')
    press(admin_client, used, "rerun")
    world.runner.work()
    assert page(used)[0] == "unchanged"


def test_changes_wait_for_a_source_that_is_away_and_a_rerun_says_that_it_failed(world, reading, admin_client):
    shas = [world.merge(reading, files={"sum": status}) for status in ("wrong", "pass")]
    away = world.repo.path.rename(world.repo.path.with_name("away"))
    world.runner.work()
    assert page(shas[0])[0] == "pending"

    away.rename(world.repo.path)
    Attempt.objects.update(not_before=None)
    world.runner.work()
    assert [page(sha)[0] for sha in shas] == ["regression", "fixed"]

    world.repo.path.rename(away)
    press(admin_client, shas[1], "rerun")
    world.runner.work()
    verdict, words = page(shas[1])
    assert (verdict, "The rerun failed" in words) == ("warning", True)
