import json
import socket

import pytest

from opcheck.cli import main
from opcheck.core.report import Status
from opcheck.recorded import calls
from opcheck.recorded.calls import Call
from opcheck.recorded.choosing import CALLS_AN_API
from opcheck.recorded.recording import record
from opcheck.running.harness.recorded.examples import code_in
from tests.opcheck.recorded.library import create_library, function, record_docs, replay

SCALE = function("scale", "return _map(x, x.data * by, by)", "_ramp(2, 3), 2.0", "x, by, axis=None")
SECRET = 1234.5


def opcheck(launch, command, *options):
    framework = [] if command == "list" else ["--target", launch.target, "--path", launch.paths[0]]
    return main([command, *map(str, (*framework, *options))])


def test_a_bad_example_costs_only_itself(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        bad = {
            "raises": "raise KeyError('k')",
            "dies": "os.abort()",
            "hangs": "time.sleep(60)",
            "online": f"__import__('socket').create_connection({server.getsockname()})",
        }
        code = "".join(function(name, f"{body}\nreturn x") for name, body in bad.items())
        code += function("meddles", "global _ramp\n_ramp = None\nreturn x")
        code += function("on_gpu", "raise RuntimeError('this op needs a GPU')")
        code = code.replace(">>> on_gpu", ">>> if has_gpu(): on_gpu")
        launch = create_library(tmp_path, code + SCALE, case_timeout=2)
        recording = record_docs(launch)
        with pytest.raises(BlockingIOError):
            server.accept()
    reasons = {each.name: each.reason for each in recording.left_out}
    assert reasons.keys() == {f"lib.{name}" for name in bad}
    assert "KeyError" in reasons["lib.raises"]
    assert "SIGABRT" in reasons["lib.dies"]
    assert "No answer within 2 s" in reasons["lib.hangs"]
    assert "wants the network" in reasons["lib.online"]
    assert [call.api for call in recording.calls] == ["lib.meddles", "lib.on_gpu", "lib.scale"]
    assert {case.status for case in replay(launch).cases if case.op == "lib.on_gpu"} == {Status.UNSUPPORTED}


def test_a_few_calls_that_differ_are_kept_and_the_same_each_time(tmp_path):
    alike = [f"scale(_ramp(2, {width}), 2.0)" for width in range(3, 30)]
    unlike = ["scale(_ramp(5), -1)", "scale(Tensor(np.random.rand(2, 2)), 2.0, axis=(0, 1))"]
    docstring = "\n>>> ".join(["", *alike, *unlike])
    launch = create_library(tmp_path, SCALE + f"scale.__doc__ = {docstring!r}")
    first = record_docs(launch).calls
    assert len(first) == 3 <= CALLS_AN_API
    assert {"axis": {"tuple": [0, 1]}} in [call.kwargs for call in first]
    assert record(launch, "docs", jobs=2).calls == first
    assert record(launch, "docs", known=["lib.scale"]).calls == ()


@pytest.mark.parametrize("values", [False, True])
def test_a_scripts_values_are_kept_only_on_request(tmp_path, capsys, values):
    code = SCALE + function("tensor", "return Tensor(np.array(x, 'float32'))", "[1]")
    launch, path = create_library(tmp_path, code), tmp_path / "step.py"
    path.write_text(
        f"from lib import *\nprint('hello')\nscale(tensor([[{SECRET}, 2]]), 3)\ntensor([98765, 4])\n1 / 0"
    )
    options = ["--from", path, "-o", launch.calls_file, "--json", *["--values"] * values]
    assert opcheck(launch, "record", *options) == 0
    summary, text = json.loads(capsys.readouterr().out), launch.calls_file.read_text()
    assert "ZeroDivisionError" in {each["name"]: each["reason"] for each in summary["left_out"]}["step.py"]
    assert (str(SECRET) in text, "98765" in text) == (values, values)
    assert opcheck(launch, "list", "--calls", launch.calls_file, "--op", "lib.scale", "--json") == 0
    listed = {case["id"]: case["shape"] for case in json.loads(capsys.readouterr().out)["cases"]}
    assert listed["lib.scale/forward/float32/basic"] == [1, 2]
    assert listed["lib.scale/forward/float32/empty-axis-0"] == [0, 2]
    assert opcheck(launch, "run", "--calls", launch.calls_file, "-k", "lib.scale/forward/float16") == 0


def test_a_folder_of_tests_is_run(tmp_path):
    launch = create_library(tmp_path, SCALE, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/test_it.py").write_text("import lib\ndef test_it():\n    lib.scale(lib._ramp(7), 2)")
    [call] = record(launch, tmp_path / "suite").calls
    assert call.tensors[0].shape == (7,)


def test_nothing_but_the_public_tensor_api_is_called(tmp_path):
    touch = f"open({str(tmp_path / 'touched')!r}, 'w')\nreturn _ramp(2)"
    names = ("save", "load_weights", "set_default_dtype", "from_url", "_private", "manual_seed")
    code = "".join(function(name, touch, "", "") for name in names)
    code += f"import functools\nborrowed = functools.partial(open, {str(tmp_path / 'touched')!r}, 'w')\n"
    launch = create_library(tmp_path, code + SCALE)
    assert [call.api for call in record_docs(launch).calls] == ["lib.scale"]

    apis = [f"lib.{name}" for name in (*names, "borrowed", "system", "os.getpid", "np.ones", "Tensor")]
    launch.calls_file.write_text(calls.dumps(Call(api) for api in (*apis, "os.getpid")))
    assert {case.status for case in replay(launch).cases} == {Status.SKIPPED}
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("adapter", "source", "complaint"),
    [
        ("RECORD = ()", "docs", "names nothing to record"),
        ("", "opinfo", "has no opinfo"),
        ("", "no-such.py", "neither docs nor opinfo"),
        ("", "docs", "No call was recorded"),
    ],
)
def test_a_recording_that_fails_leaves_the_old_file(tmp_path, capsys, adapter, source, complaint):
    launch = create_library(tmp_path, "", adapter)
    launch.calls_file.write_text("old")
    assert opcheck(launch, "record", "--from", source, "-o", launch.calls_file, "--jobs", 1) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert launch.calls_file.read_text() == "old"


@pytest.mark.parametrize(
    "docstring",
    [
        "Text.\n\n    >>> if x:\n    ...     y = 1\n    prints\n    >>> z = 2",
        'Text.\n\n  ```python exec="true"\n  if x:\n      y = 1\n  ```\n  ```python\n  z = 2\n  ```',
    ],
)
def test_examples_are_found_behind_prompts_and_in_fences(docstring):
    assert [each.strip() for each in code_in(docstring)] == ["if x:\n    y = 1", "z = 2"]


def test_an_unknown_api_is_named(tmp_path, capsys):
    (tmp_path / "calls").write_text(calls.dumps([Call("lib.a")]))
    assert main(["list", "--calls", str(tmp_path / "calls"), "--op", "lib.b"]) == 2
    assert "no recorded call of 'lib.b'" in capsys.readouterr().err
