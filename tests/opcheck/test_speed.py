import json
import math
import random
import subprocess
import sys
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.core.dtypes import F32
from opcheck.core.errors import BadInput
from opcheck.core.timing import Timing
from opcheck.running import speed
from opcheck.running.speed import FIRST_ROUNDS, ROUNDS, measure, timing_of
from tests.gpu.cases import case_of
from tests.opcheck.toy import create_toy

# A clock that the framework advances, so that nothing here depends on the machine's.
CLOCK = """
def device_seconds(call):
    started = toy.clock
    call()
    return toy.clock - started
"""


def toy_taking(folder, seconds):
    code = f"clock = 0.0\ndef before(x):\n    global clock\n    clock += {seconds}\n"
    return create_toy(folder, code, CLOCK, device="toy")


@pytest.fixture
def few_cases(monkeypatch):
    cases = [case_of(op, (rows, 8), F32) for op, rows in (("sum", 2), ("sum", 3), ("exp", 2))]
    monkeypatch.setattr(speed, "timed_cases", lambda device: cases)


def simulated(rng, slowdown, spread):
    """Each process has a speed of its own, and one in twenty is disturbed."""

    def seconds():
        return rng.lognormvariate(0, spread) * (rng.uniform(1, 3) if rng.random() < 0.05 else 1)

    return [(seconds(), seconds() * slowdown) for _ in range(ROUNDS)]


def test_only_the_case_that_got_slower_is_reported(tmp_path, few_cases):
    base, head = toy_taking(tmp_path / "base", 1), toy_taking(tmp_path / "head", "1.25 if len(x) == 3 else 1")
    same, slower = measure(base, head)
    assert (same.id, same.slowed, slower.slowed) == ("sum/forward/float32/2x8", False, True)
    assert (slower.base_seconds, slower.head_seconds) == pytest.approx((1, 1.25))
    assert Timing(**json.loads(json.dumps(asdict(slower)))) == slower


def test_a_cpu_is_timed_without_a_hook(tmp_path, few_cases, monkeypatch):
    monkeypatch.setattr(speed, "ROUNDS", FIRST_ROUNDS)
    timings = measure(create_toy(tmp_path), create_toy(tmp_path))
    assert len(timings) == 2
    assert all(each.base_seconds > 0 and each.share_of_reference is None for each in timings)


@pytest.mark.parametrize("code", ["import absent", "def before(x):\n    os.abort()", "clock = 0.0"])
def test_a_side_that_cannot_be_timed_gives_no_timing(tmp_path, few_cases, code):
    assert (
        measure(toy_taking(tmp_path / "base", 1), create_toy(tmp_path / "head", code, CLOCK, device="toy"))
        == ()
    )


def test_two_devices_are_not_compared(tmp_path):
    with pytest.raises(BadInput, match="cannot be compared"):
        measure(create_toy(tmp_path), create_toy(tmp_path, device="cuda"))


@pytest.mark.parametrize("spread", [0.002, 0.03, 0.3])
def test_noise_alone_raises_no_alarm(spread):
    rng = random.Random(0)
    assert not any(timing_of("", simulated(rng, 1, spread)).slowed for _ in range(3000))


def test_a_fifth_more_time_on_a_quiet_device_is_nearly_always_seen():
    rng = random.Random(0)
    assert sum(timing_of("", simulated(rng, 1.2, 0.005)).slowed for _ in range(300)) > 255


@given(st.lists(st.tuples(*[st.floats(1e-3, 10)] * 2), min_size=FIRST_ROUNDS, max_size=ROUNDS))
def test_a_slowdown_needs_a_slower_head_and_never_holds_both_ways(rounds):
    forth, back = timing_of("", rounds), timing_of("", [pair[::-1] for pair in rounds])
    assert speed.LEAST_NOISE * 0.99 < forth.noise < math.inf
    assert not (forth.slowed and back.slowed)
    assert not forth.slowed or any(head > base for base, head in rounds)


def test_the_share_of_the_reference_is_a_ratio_of_speeds():
    assert Timing("", 1, 4, 0.05, reference_seconds=1).share_of_reference == 0.25


def test_a_timing_is_read_without_numpy():
    code = "import sys, opcheck.core.timing; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
