"""`opwatch verify` with its embedded server, worker and runner, on a framework that really misbehaves."""

import json
import sys
import sysconfig

import pytest

from tests import toy

SUMS = "sum/forward/float32/"


def verify(opwatch, first, *options):
    done = opwatch.run("verify", "project", f"{first}..main", "--json", *options)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)["changes"]


def summary(changes):
    return [(each["verdict"], each["regressed"], each["fixed"]) for each in changes]


def test_each_kind_of_fault_is_blamed_on_its_own_change(opwatch, repo):
    first = repo.commit("Start", {"toy.py": toy.source()})
    steps = [
        ({"toy.py": toy.source("ctypes.string_at(0)")}, ("regression", [toy.CASE], [])),
        ({"README": "shares the crash with its baseline"}, ("unchanged", [], [])),
        ({"toy.py": toy.source()}, ("fixed", [], [toy.CASE])),
        ({"toy.py": toy.source("result = result + (next(calls) % 3 == 0)")}, ("regression", [toy.CASE], [])),
        ({"toy.py": "import"}, ("regression", [], [])),
        ({"toy.py": toy.source()}, ("fixed", [], [toy.CASE])),
        ({"toy.py": "import absent_lib", "requirements.txt": "absent-lib>=1\n"}, ("inconclusive", [], [])),
    ]
    shas = [repo.commit(f"Step (#{number})", files) for number, (files, _) in enumerate(steps, 1)]
    opwatch.ingest_toy(repo)

    status, changes = verify(opwatch, first, "-k", SUMS)

    assert status == 1
    assert summary(changes) == [expected for _, expected in steps]
    assert [(each["commit"], each["pull_request"]) for each in changes] == [
        (sha, n) for n, sha in enumerate(shas, 1)
    ]
    assert opwatch.query("SELECT max(repeats) FROM dashboard_run") == [(20,)]

    attempts = opwatch.query("SELECT count(*) FROM dashboard_attempt")
    assert verify(opwatch, first, "-k", SUMS, "--python", sys.executable) == (status, changes)
    assert opwatch.query("SELECT count(*) FROM dashboard_attempt") == attempts


def test_a_hang_costs_one_case(opwatch, repo):
    first = repo.commit("Start", {"toy.py": toy.source()})
    repo.commit("Hang", {"toy.py": toy.source("time.sleep(3600)")})
    opwatch.ingest_toy(repo, "case_timeout = 3")

    assert summary(verify(opwatch, first, "-k", SUMS)[1]) == [("regression", [toy.CASE], [])]
    assert opwatch.query('SELECT "after" FROM dashboard_casemove') == [("timeout",)]


def test_a_blobless_clone_is_filled_in_as_runs_need_it(opwatch, repo, tmp_path):
    first = repo.commit("Start", {"toy.py": toy.source()})
    repo.commit("Break", {"toy.py": toy.source(toy.WRONG)})
    opwatch.ingest_toy(repo.clone(tmp_path / "clones" / "project", "--bare", "--filter=blob:none"))
    assert summary(verify(opwatch, first, "-k", toy.CASE)[1]) == [("regression", [toy.CASE], [])]


def test_a_lost_blob_or_a_missing_backend_blames_nobody(opwatch, repo):
    first = repo.commit("Start", {"toy.py": toy.source(), "logo.png": "large"})
    repo.commit("Grow", {"toy.py": toy.source() + "# now too large for the copy"})
    repo.lose("HEAD:toy.py")
    repo.lose("HEAD:logo.png")
    opwatch.ingest_toy(repo, "[variants.xpu]")

    status, [change] = verify(opwatch, first, "-k", toy.CASE)

    assert (status, change["verdict"]) == (0, "pending")
    assert change["variants"] == {"cpu": "inconclusive", "xpu": "pending"}
    assert "toy.py" in change["reason"]


def test_a_build_runs_once_per_tree_and_a_failed_one_is_inconclusive(opwatch, repo, tmp_path):
    first = repo.commit("Start", {"toy.in": toy.source()})
    repo.commit("Break the build", {"toy.in": None})
    repo.commit("Break the op", {"toy.in": toy.source(toy.WRONG)})
    build = f"echo $OPWATCH_COMMIT >> {tmp_path}/built; mkdir out; cp toy.in out/toy.py"
    opwatch.ingest_toy(repo, f"build = '{build}'\nimport_from = 'out'")

    _, (unbuilt, wrong) = verify(opwatch, first, "-k", toy.CASE)

    assert (unbuilt["verdict"], unbuilt["reason"]) == ("inconclusive", "The build failed with status 1.")
    assert (wrong["verdict"], wrong["blame_shared_with"]) == ("regression", [unbuilt["commit"]])
    assert len((tmp_path / "built").read_text().split()) == 3


@pytest.fixture
def offline_pip(opwatch, tmp_path):
    """pip finds NumPy in a folder, as a wheel that points at this interpreter's own."""
    toy.write_wheel(tmp_path / "index" / "numpy-9-py3-none-any.whl", name="numpy", version="9",
                    files={"numpy.pth": sysconfig.get_path("platlib")})  # fmt: skip
    opwatch.env |= {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path / "index"),
        "PIP_CONFIG_FILE": "/dev/null",
    }


@pytest.mark.usefixtures("offline_pip")
def test_wheels_are_waited_for_installed_and_reused(opwatch, repo, tmp_path):
    first, broken, same = (repo.commit(message) for message in ("Start", "Break (#1)", "The same wheel (#2)"))
    wheels = tmp_path / "wheels"
    toy.write_wheel(wheels / f"{first}.whl", {"toy.py": toy.source()})
    toy.write_wheel(wheels / f"{broken}.whl", {"toy.py": toy.source(toy.WRONG)})
    opwatch.ingest_toy(repo, f"wheel = '{wheels}/{{sha}}.whl'\nretry_seconds = 1")

    process = opwatch.start("verify", "project", f"{first}..main", "--json", "-k", toy.CASE)
    verdicts = "SELECT verdict FROM dashboard_check ORDER BY id"
    toy.wait_for(lambda: opwatch.query(verdicts) == [("regression",), ("pending",)], 300)
    (wheels / f"{same}.whl").symlink_to(wheels / f"{broken}.whl")

    changes = json.loads(process.communicate(timeout=300)[0])["changes"]
    assert summary(changes) == [("regression", [toy.CASE], []), ("unchanged", [], [])]
    assert len(list((tmp_path / "home" / "runner" / "environments").glob("*/"))) == 2


def test_a_gpu_that_cannot_run_the_reference_kernels_is_out_of_service(opwatch, repo, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU-made-up, A stand-in, 9.0, 81559'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    opwatch.env["PATH"] = f"{tmp_path}:{opwatch.env['PATH']}"
    opwatch.env.pop("CUDA_VISIBLE_DEVICES", None)
    first = repo.commit("Start", {"toy.py": toy.source()})
    repo.commit("Break", {"toy.py": toy.source(toy.WRONG)})
    opwatch.ingest_toy(repo, "[variants.cpu]\nenabled = false\n[variants.cuda]")

    assert summary(verify(opwatch, first, "-k", toy.CASE)[1]) == [("pending", [], [])]
    assert opwatch.query("SELECT count(*) FROM dashboard_runner WHERE fault LIKE 'A stand-in: %'") == [(1,)]
