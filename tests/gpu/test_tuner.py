"""The tuner, over the emulator. Every timing here is planted."""

import logging
import shutil
from dataclasses import replace

import pytest

from opcheck.core.dtypes import BF16, F32
from opcheck.gpu import bench, tuning
from opcheck.gpu.candidates import BACKWARD, BANDED, FORWARD, TUNED_DTYPES, Path
from opcheck.gpu.catalogue import SOURCES
from opcheck.gpu.selftest import forcing
from opcheck.gpu.tuner import Attempt, Contest, candidates_of, tune
from tests.gpu.cases import case_of, kernel_fault
from tests.gpu.emulator.driver import TARGETS
from tests.gpu.test_grids import CARDS, H100, assert_launchable, given, plan, sizes, st

NARROW = next(each for each in BACKWARD if each.path is Path.NARROW)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def kernels(target, case, chosen):
    return [call.kernel.expression.partition("<")[0] for call in plan(target, case, chosen)]


def favour(device, word, monkeypatch):
    def time(steps, repeats):
        device.driver.run(steps)
        return [1.0 if word in steps[0].kernel.expression else 2.0] * repeats

    monkeypatch.setattr(device.driver, "time", time)


def test_the_fastest_is_stored_by_architecture_and_planned_from_then_on(emulate, monkeypatch):
    device, case = emulate(), case_of("layer_norm", (40, 1024), backward=True)
    favour(device, "narrow", monkeypatch)
    [contest] = tune(device, [case])
    list(tune(device, [case_of("softmax", (4, 1024))]))

    assert contest.winner == NARROW
    assert {each.candidate.path for each in contest.attempts} == set(Path)
    stored = tuning.load("sm_90")
    for width, dtype, tuned in (
        (1024, BF16, True),
        (512, BF16, True),
        (2048, BF16, False),
        (1024, F32, False),
    ):
        names = kernels(H100, case_of("layer_norm", (40, width), dtype, backward=True), stored)
        assert ("norm_backward_narrow" in names) == tuned
    assert tuning.load("sm_80") == tuning.Tuning()


def test_softmaxs_gradient_is_tuned_too_and_an_op_with_one_way_is_passed_over(emulate, monkeypatch):
    device, case = emulate(), case_of("softmax", (4, 1024), backward=True)
    favour(device, "banded", monkeypatch)
    [contest] = tune(device, [case_of("swiglu", (4, 1024)), case])
    assert {each.candidate.path for each in contest.attempts if each.seconds} == set(Path) - {Path.NARROW}
    assert kernels(H100, case, tuning.load("sm_90")) == ["softmax_backward_banded"]


@pytest.mark.parametrize(
    ("word", "name", "right", "wrong"),
    [
        ("narrow", "column_sums.cuh", "sums[plane][p][i] += terms[i]", "sums[plane][p][i] = terms[i]"),
        ("banded", "norm_banded.cu", "(team + 1) * span, rows)", "(team + 1) * span, lesser(rows, 70))"),
    ],
    ids=["in-the-weights-gradient", "only-at-the-timed-size"],
)
def test_a_wrong_candidate_is_never_chosen_however_fast(
    emulate, tmp_path, monkeypatch, word, name, right, wrong
):
    source = shutil.copytree(SOURCES, tmp_path / "kernels") / name
    source.write_text(source.read_text().replace(right, wrong))
    device = emulate(sources=source.parent)
    favour(device, word, monkeypatch)
    [contest] = tune(device, [case_of("rms_norm", (80, 1024), backward=True)])

    assert {each.candidate.path for each in contest.attempts if each.fault} == {word}
    assert contest.winner == BACKWARD[0]
    assert word not in tuning.path_for("sm_90").read_text()


@given(st.lists(st.none() | st.floats(1e-6, 1), min_size=len(FORWARD), max_size=len(FORWARD)))
def test_whatever_the_timings_the_winner_is_right_and_within_noise_of_the_best(timings):
    seconds = dict(zip(FORWARD, timings, strict=True))
    attempts = tuple(Attempt(each, time, "" if time else "wrong") for each, time in seconds.items())
    winner = Contest(case_of("softmax", (1, 8)), attempts).winner
    assert seconds[winner] <= 1.01 * min(filter(None, timings)) if any(timings) else winner is None


@pytest.mark.parametrize("text", ["{", "[]", '{"softmax/forward/bfloat16": {"wide": 1}}', '{"a": 3}'])
def test_a_file_that_cannot_be_read_is_named_and_the_defaults_run(caplog, text):
    tuning.save("sm_90", tuning.Tuning())
    tuning.path_for("sm_90").write_text(text)
    with caplog.at_level(logging.WARNING):
        assert tuning.load("sm_90") == tuning.Tuning()
    assert "sm_90.json" in caplog.text


def test_a_choice_that_this_release_lacks_gives_way_to_the_default():
    case, gone = case_of("softmax", (9, 1024)), tuning.Tuning({"softmax/forward/bfloat16": {1024: "retired"}})
    assert kernels(H100, case, gone) == ["softmax"]


@given(
    st.sampled_from(CARDS),
    st.sampled_from(["layer_norm", "rms_norm", "fused_layer_norm", "softmax"]),
    st.sampled_from(TUNED_DTYPES),
    sizes,
    sizes,
    st.booleans(),
    st.data(),
)
def test_every_candidate_keeps_to_the_vendors_limits(target, op, dtype, rows, packs, backward, data):
    case = case_of(op, (min(rows, 2**30 // packs), 8 * packs), dtype, backward)
    calls = plan(target, case, forcing(case, data.draw(st.sampled_from(candidates_of(case)))))
    assert_launchable(target, calls)
    for call in calls:
        most = {"narrow": 256, "banded": 512}.get(call.kernel.expression.partition("<")[0][-6:], 1024)
        assert call.grid.lanes * call.grid.height <= most


@pytest.mark.parametrize("target", CARDS, ids=lambda target: target.architecture)
def test_the_rows_that_a_band_holds_open_fit_l2(target):
    for case in bench.bench_cases(2**29, "width-65536"):
        [call] = [
            each
            for each in plan(target, case, forcing(case, BANDED[1]))
            if "banded" in each.kernel.expression
        ]
        slices = call.arguments[-2] if case.setup.backward and "norm" in case.id else 1
        read = sum(
            each.blank.stored.numpy.itemsize for each in case.operands() if each.shape == case.setup.shape
        )
        assert call.grid.blocks // slices * 65536 * read <= target.l2_bytes / 2


@pytest.mark.parametrize("wave", TARGETS)
def test_a_band_is_right_when_blocks_share_rows_and_leave_several_partials(emulate, wave):
    device = emulate(replace(TARGETS[wave], processors=24, shared_bytes=20 * 1024))
    for op in ("rms_norm", "fused_layer_norm"):
        case = case_of(op, (7, 9000), backward=True)
        call = plan(device.target, case, forcing(case, BANDED[0]))[1]
        assert 1 < call.arguments[-2] < call.grid.blocks
        assert kernel_fault(device.planning(forcing(case, BANDED[0])), case, case.arrays()) == ""
