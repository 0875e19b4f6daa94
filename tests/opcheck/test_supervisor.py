"""Nothing that a framework starts outlives the run. Each process holds a lock, which only its death frees."""

import fcntl
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from opcheck.core.errors import Stopped
from tests.opcheck.toy import FIRST, create_toy, run_toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")


def daemon_then(statement, folder):
    return f"""
        import ctypes, fcntl
        def before(x):
            lock = open({str(folder / "lock")!r}, "w")
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not os.fork():
                os.setsid()
                os.fork() and os._exit(0)
                open({str(folder / "started")!r}, "w").close()
                time.sleep(600)
            while not os.path.exists({str(folder / "started")!r}):
                time.sleep(0.01)
            {statement}
    """


# PyDLL keeps the interpreter's lock, so no thread or signal handler of the framework's process can run.
HANG = "ctypes.PyDLL(None).sleep(600)"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_dead(folder):
    with (folder / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def test_a_daemon_ends_with_the_run(tmp_path):
    run_toy(create_toy(tmp_path, daemon_then("pass", tmp_path)), ids=(FIRST,))
    eventually(lambda: all_dead(tmp_path))


def test_stop_ends_a_hung_run(tmp_path):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(run_toy, create_toy(tmp_path, daemon_then(HANG, tmp_path)), stop=stop)
        eventually((tmp_path / "started").exists)
        stop.set()
        with pytest.raises(Stopped):
            run.result()
    eventually(lambda: all_dead(tmp_path))


def test_a_hung_child_dies_with_a_killed_parent(tmp_path):
    launch = create_toy(tmp_path, daemon_then(HANG, tmp_path))
    command = [sys.executable, "-m", "opcheck", "run", "--target", launch.target, "--path", launch.paths[0]]
    with subprocess.Popen(
        [*command, "--op", "sum", "-k", FIRST], env={**os.environ, "TMPDIR": str(tmp_path)}
    ) as parent:
        eventually((tmp_path / "started").exists)
        assert not all_dead(tmp_path)
        parent.kill()
    eventually(lambda: all_dead(tmp_path))
