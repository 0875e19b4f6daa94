"""A checkout holds what a contributor's clone would, and where it cannot, nobody is blamed."""

import tempfile
from pathlib import Path

import pytest

from opcheck.core.report import Report
from runner.checkout import check_out, open_store
from tests.dashboard.blame.seen import page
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
