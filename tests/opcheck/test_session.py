import io
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from opcheck.core.errors import BadInput
from opcheck.core.report import Status
from opcheck.running import child, framework
from opcheck.running.session import examine, run_suite
from opcheck.suite import find, suite_version
from tests.opcheck.toy import FIRST, IDS, create_toy, on_second_case, run_toy, statuses


def test_a_report_says_what_ran(tmp_path):
    seen = []
    report = run_toy(create_toy(tmp_path, "__version__ = '1.2'"), on_result=seen.append)
    assert [(case.id, case.status) for case in report.cases] == [(id, "pass") for id in IDS]
    assert seen == list(report.cases)
    assert (report.framework_version, report.suite) == ("1.2", suite_version())
    assert Path(report.framework_path) == tmp_path / "checkout/toy.py"


@pytest.mark.parametrize(
    ("statement", "status", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crash", "SIGSEGV"),
        ("os._exit(0)", "crash", "status 0"),
        ("os.fork() or time.sleep(600); os.abort()", "crash", "SIGABRT"),
        ("time.sleep(600)", "timeout", "No answer"),
        ("while True: print('x' * 999)", "timeout", "No answer"),
        ("sys.exit(3)", "error", "SystemExit: 3"),
        ("os.write(4, bytes([255] * 99))", "crash", "sent a header"),
    ],
)
def test_a_crash_or_a_hang_costs_one_case(tmp_path, statement, status, message):
    timeout = 2 if status == "timeout" else 60
    report = run_toy(create_toy(tmp_path, on_second_case(statement), case_timeout=timeout))
    assert statuses(report) == ["pass", status, "pass"]
    assert message in report.cases[1].message


@pytest.mark.parametrize(
    ("code", "last_line"),
    [
        ("import absent", "ModuleNotFoundError: No module named 'absent'"),
        ("raise OSError('one\\ntwo')", "OSError: one two"),
        ("def (", "SyntaxError: invalid syntax"),
        ("os.abort()", "The process was killed by SIGABRT during the import"),
        ("time.sleep(600)", "No answer within 4 s during the import"),
    ],
)
def test_a_failed_import_is_a_report(tmp_path, monkeypatch, code, last_line):
    if "sleep" in code:
        monkeypatch.setattr(framework, "MIN_IMPORT_SECONDS", 4)
    report = run_toy(create_toy(tmp_path, code, case_timeout=1))
    assert (report.cases, report.import_error.splitlines()[-1]) == ((), last_line)


def test_repeats_keep_every_outcome_and_the_worst_result(tmp_path):
    code = "calls = iter([0, 1, 0])\ndef before(x):\n    x += next(calls)"
    (case,) = run_toy(create_toy(tmp_path, code), ids=(FIRST,), repeats=3).cases
    assert (case.status, case.outcomes) == ("wrong", ("pass", "wrong", "pass"))
    assert case.mismatch.got == pytest.approx(case.mismatch.expected + 33)


def test_the_digest_follows_the_bits_while_a_case_passes(tmp_path):
    def digests(code):
        report = run_toy(create_toy(tmp_path, code))
        assert set(statuses(report)) == {"pass"}
        return [case.digest for case in report.cases]

    assert digests("") == digests("") != digests("def before(x):\n    x[:] = x[:, ::-1].copy()")


def test_output_goes_to_a_capped_log_and_never_into_the_protocol(tmp_path):
    log = io.StringIO()
    code = "os.write(1, b'loading \\xff')\ndef before(x):\n    print('x' * 2**20, sys.stdin.read())"
    wrapper = ("sh", "-c", 'echo banner; exec "$@"', "sh")
    assert set(statuses(run_toy(create_toy(tmp_path, code, sandbox=wrapper), log=log))) == {"pass"}
    assert log.getvalue().startswith("loading \ufffd")
    assert child.MAX_LOG < len(log.getvalue()) < child.MAX_LOG + 100


def test_the_environment_is_scrubbed(tmp_path, monkeypatch):
    monkeypatch.setenv("OPWATCH_TOKEN", "secret")
    log, run, cache = io.StringIO(), tmp_path / "run", tmp_path / "cache"
    code = "for item in os.environ.items(): print(*item, sep='=')"
    run_toy(create_toy(tmp_path, code, env={"ASKED": "for"}, folder=run, cache=cache), log=log)
    env = dict(line.split("=", 1) for line in log.getvalue().splitlines())
    assert "OPWATCH_TOKEN" not in env
    assert (env["ASKED"], env["XDG_CACHE_HOME"]) == ("for", str(cache))
    assert all(Path(env[name]).is_relative_to(run) for name in ("HOME", "TMPDIR"))
    assert not list(run.iterdir())


@pytest.mark.parametrize("on_path", [False, True])
def test_opwatch_cannot_be_imported_and_a_namesake_can(tmp_path, on_path):
    site = tmp_path / "site-packages"
    for name in (
        "opcheck/__init__.py",
        "opcheck/running/harness/isolation.py",
        "dashboard/__init__.py",
        "other.py",
    ):
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).touch()
    code = f"""
        import runner
        assert runner.OWN
        {"import other" if on_path else ""}
        for name in ("opcheck", "opwatch", "dashboard", "changes", "manage"):
            try:
                __import__(name)
            except ModuleNotFoundError:
                continue
            raise AssertionError(name)
    """
    launch = create_toy(tmp_path, code, env={"PYTHONPATH": str(site)} if on_path else {})
    (tmp_path / "checkout/runner.py").write_text("OWN = True")
    assert run_toy(launch).import_error == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mapped memory against the limit")
def test_the_memory_limit_stops_a_framework_and_skips_a_case_that_cannot_fit(tmp_path):
    launch = create_toy(tmp_path, on_second_case("bytearray(2**31)"), memory_limit=2**29)
    assert statuses(run_toy(launch)) == ["pass", "error", "pass"]
    selection = replace(run_toy(launch).selection, tier="full", ids=("sum/forward/float32/row-of-16m",))
    (case,) = run_suite(launch, selection).cases
    assert (case.status, case.message) == ("skipped", "Needs about 1024 MiB, and the limit is 512")


def test_runs_in_two_threads_keep_apart(tmp_path):
    launches = [create_toy(tmp_path / "a"), create_toy(tmp_path / "b", on_second_case("os.abort()"))]
    with ThreadPoolExecutor() as pool:
        good, bad = pool.map(run_toy, launches)
    assert (statuses(good), statuses(bad)) == (["pass"] * 3, ["pass", "crash", "pass"])


def test_a_fault_in_the_oracle_is_not_the_frameworks(tmp_path):
    case = find(FIRST)
    broken = replace(case, op=replace(case.op, forward=lambda **arguments: 1 / 0))
    with framework.open_framework(create_toy(tmp_path)) as toy:
        finding, _ = examine(toy, broken)
    assert finding.status is Status.SKIPPED
    assert "opcheck failed" in finding.message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"python": "/no/such/python"}, "No interpreter at /no/such/python"),
        ({"python": "false"}, "did not start the harness"),
        ({"sandbox": ("no-such-sandbox",)}, "Cannot run no-such-sandbox"),
        ({"sandbox": ("sh", "-c", 'python=$1; shift; exec "$python" -S "$@"', "sh")}, "cannot import NumPy"),
        ({"target": "absent"}, "neither an adapter file nor one of"),
        ({"mode": "compiled"}, "no mode 'compiled'"),
        ({"paths": (Path("/no/such/checkout"),)}, "No such path"),
        ({"adapter": "import absent"}, "adapter did not start: ModuleNotFoundError"),
        ({"adapter": "def setup(device, mode): raise NotImplementedError('no GPU')"}, "no GPU"),
        ({"adapter": "def ("}, "not valid Python"),
        ({"adapter": "FRAMEWORK = toy.__name__"}, "FRAMEWORK must be written out"),
        ({"adapter": "FRAMEWORK = ()"}, "does not name the package"),
        ({"adapter": "EXTENDS = 'absent'"}, "EXTENDS must be one of"),
    ],
)
def test_our_own_faults_are_bad_input(tmp_path, settings, cause):
    with pytest.raises(BadInput, match=cause) as caught:
        run_toy(create_toy(tmp_path, **settings))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"# coding: latin-1\n# \xe9\n", "# 中文\n".encode()])
def test_an_adapter_is_decoded_as_python_would(tmp_path, start):
    launch = create_toy(tmp_path)
    path = Path(launch.target)
    path.write_bytes(start + path.read_bytes().replace(b"\n", b"\r\n"))
    assert set(statuses(run_toy(launch))) == {"pass"}
