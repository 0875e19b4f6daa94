import functools
import io
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from opcheck.core.errors import Stopped
from runner.build_cache import Shelf
from runner.commands import CommandFailed, run_command
from runner.installing import Installer
from runner.wheels import BadWheel, NotThereYet, Wheel, find_wheel
from tests import toy

GO_ON = threading.Event()


def shell(script, folder, seconds=60, stop=GO_ON):
    log = io.StringIO()
    run_command(["sh", "-c", script], folder, os.environ, seconds, log, stop)
    return log.getvalue()


def test_a_long_log_keeps_its_end(tmp_path):
    log = shell("yes | head -c 5000000; echo the error >&2", tmp_path)
    assert log.endswith("the error\n")
    assert len(log) < 500_000


def test_a_command_ends_at_its_limit_or_when_told_with_all_that_it_started(tmp_path):
    with pytest.raises(CommandFailed, match="took more than"):
        shell("sleep 999", tmp_path, seconds=0.1)

    stop, pid = threading.Event(), tmp_path / "pid"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shell, "sleep 999 & echo $! > pid; wait", tmp_path, stop=stop)
        toy.wait_for(lambda: pid.exists() and pid.read_text())
        stop.set()
    assert isinstance(running.exception(), Stopped)
    toy.wait_for(lambda: toy.is_gone(int(pid.read_text())))


def test_a_command_does_not_outlive_a_killed_runner(tmp_path):
    pid = tmp_path / "pid"
    code = f"from {__name__} import shell; shell('sleep 999 & echo $! > pid; wait', {str(tmp_path)!r})"
    with subprocess.Popen([sys.executable, "-c", code]) as runner:
        toy.wait_for(lambda: pid.exists() and pid.read_text())
        runner.kill()
    toy.wait_for(lambda: toy.is_gone(int(pid.read_text())))


def test_the_shelf_makes_each_thing_once_and_evicts_the_least_recently_used(tmp_path):
    shelf, made = Shelf(tmp_path, limit=250), []

    def use(name):
        def make(folder):
            made.append(name)
            (folder / "content").write_bytes(bytes(100))

        return shelf.use(name, make, GO_ON)

    def touch(name):
        with use(name) as folder:
            assert (folder / "content").exists()

    with ThreadPoolExecutor() as pool:
        list(pool.map(touch, "aaaa"))
    with use("a") as held:
        for name in "bcdb":
            touch(name)
        assert held.exists()
    assert made == list("abcdb")


def test_a_failed_make_leaves_nothing_on_the_shelf(tmp_path):
    def make(folder):
        (folder / "half").touch()
        raise CommandFailed

    with pytest.raises(CommandFailed), Shelf(tmp_path, 1).use("a", make, GO_ON):
        pass
    assert not list(tmp_path.glob("*/"))


def test_a_wheel_is_named_by_its_content(tmp_path):
    tags = ("cp311-cp311-manylinux1_x86_64", "cp311-cp311-linux_x86_64")
    toy.write_wheel(tmp_path / "[1]" / "abc" / "any.whl", {}, version="3.0.0+cpu", tags=tags)
    wheel = find_wheel(f"{tmp_path}/[1]/{{sha}}/*.whl", "abc", tmp_path)
    assert wheel.filename == "toy-3.0.0+cpu-cp311-cp311-linux_x86_64.manylinux1_x86_64.whl"

    toy.write_wheel(tmp_path / "[1]" / "abc" / "another.whl", {})
    with pytest.raises(BadWheel, match="2 files match"):
        find_wheel(f"{tmp_path}/[1]/{{sha}}/*.whl", "abc", tmp_path)


def test_a_wheel_is_downloaded_once_it_is_there_and_whole(tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        template = f"http://user:secret@127.0.0.1:{server.server_port}/{{sha}}.whl?signature=secret"
        with pytest.raises(NotThereYet, match="404") as absent:
            find_wheel(template, "abc", tmp_path)
        (tmp_path / "abc.whl").write_bytes(b"PK half")
        with pytest.raises(NotThereYet, match="uploading"):
            find_wheel(template, "abc", tmp_path)
        whole = toy.write_wheel(tmp_path / "abc.whl", {})
        assert find_wheel(template, "abc", tmp_path).digest == Wheel.read(whole).digest
        server.shutdown()
    assert "secret" not in str(absent.value)


def test_a_new_release_of_a_dependency_is_taken_only_when_the_wheel_needs_it(tmp_path, monkeypatch):
    for key, value in {"NO_INDEX": "1", "FIND_LINKS": tmp_path / "index", "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{key}", str(value))

    def run(command, env):
        run_command(command, tmp_path, env, 300, sys.stdout, GO_ON)

    installer = Installer(sys.executable, [], tmp_path / "pins", run)

    def numpy_installed_with(name, requires):
        wheel = Wheel.read(toy.write_wheel(tmp_path / f"{name}.whl", {}, requires=requires))
        (tmp_path / "pins").write_text(installer.install(wheel, tmp_path / name))
        return next((tmp_path / name).glob("lib/*/site-packages/numpy-*")).name

    def release(version):
        toy.write_wheel(tmp_path / "index" / f"numpy-{version}-py3-none-any.whl", {}, "numpy", version)

    release("1")
    assert numpy_installed_with("base", []) == "numpy-1.dist-info"
    release("2")
    assert numpy_installed_with("head", []) == "numpy-1.dist-info"
    assert numpy_installed_with("next", ["numpy>=2"]) == "numpy-2.dist-info"


def test_a_wheel_cannot_make_pip_run_code_from_a_url(tmp_path):
    with pytest.raises(BadWheel, match="by its URL"):
        Wheel.read(toy.write_wheel(tmp_path / "a.whl", {}, requires=["lib @ http://127.0.0.1:1/lib.tar.gz"]))
