"""Recording and replaying on real wheels."""

from dataclasses import replace

import pytest

from opcheck.core.selection import Selection
from opcheck.recorded import calls
from opcheck.recorded.calls import Call
from opcheck.recorded.recording import record
from opcheck.running.session import run_suite
from tests.opcheck.test_frameworks import launch_of

STEP = {
    "torch": "f = torch.nn.Linear(5, 3)\ntorch.fft.rfft(f(torch.randn(2, 5))).abs().sum().backward()",
    "paddle": "f = paddle.nn.Linear(5, 3)\npaddle.fft.rfft(f(paddle.randn([2, 5]))).abs().sum().backward()",
}
FORBIDDEN = {
    "torch": (
        "os.getpid", "load", "save", "from_file", "set_num_threads", "manual_seed", "compile", "hub.list",
        "use_deterministic_algorithms", "typename", "Tensor.share_memory_", "nn.functional.Optional",
    ),
    "paddle": (
        "os.getpid", "load", "save", "set_device", "enable_static", "batch", "summary", "set_printoptions",
        "vision.ops.read_file", "fft.check_variable_and_dtype", "disable_signal_handler",
    ),
}  # fmt: skip


@pytest.mark.parametrize("target", STEP)
def test_a_training_step_gives_cases_and_nothing_else_can_be_called(target, tmp_path):
    launch = replace(launch_of(target), calls_file=tmp_path / "calls")
    (tmp_path / "step.py").write_text(f"import {target}\n{STEP[target]}")
    recorded = {call.api: call for call in record(launch, tmp_path / "step.py").calls}
    wanted = (f"{target}.nn.functional.linear", f"{target}.fft.rfft")
    assert recorded[wanted[0]].tensors[0].shape == (2, 5)
    assert ("fft_r2c" in calls.apis_by_op(recorded.values())) == (target == "paddle")

    forbidden = [f"{target}.{name}" for name in FORBIDDEN[target]]
    launch.calls_file.write_text(calls.dumps([*recorded.values(), *map(Call, forbidden)]))
    report = run_suite(launch, Selection(ops=(*wanted, *forbidden), basic_calls=True))
    statuses = {case.id: case.status for case in report.cases}
    assert [statuses[f"{api}/backward/float64/basic"] for api in wanted] == ["pass", "pass"]
    assert {case.op for case in report.cases if case.status == "skipped"} == set(forbidden)
