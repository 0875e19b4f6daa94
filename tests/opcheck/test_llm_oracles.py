"""Where an output has many right answers, any of them passes and a fault does not."""

import numpy as np
import pytest

from opcheck.core.judge import judge
from opcheck.suite import find

each_seed = pytest.mark.parametrize("seed", range(3))


def judging(id, seed):
    case = find(id, seed)
    inputs = case.arrays()
    return (
        inputs,
        lambda **outputs: judge(case, inputs, outputs, "eager").status,
        np.random.default_rng(seed + 1),
    )


@each_seed
def test_dropout_may_drop_any_elements_but_not_another_share_or_without_scaling(seed):
    inputs, status, rng = judging("fused_dropout_add/forward/float32/basic", seed)
    x, y, p = inputs["x"], inputs["y"], 5 / 32
    draws = rng.random(x.shape)
    assert status(out=x * (draws > p) / (1 - p) + y) == "pass"
    assert status(out=x * (draws > p) + y) == "wrong"
    assert status(out=x * (draws > 2 * p) / (1 - p) + y) == "wrong"
    assert status(out=x / (1 - p) + y) == "wrong"


def draw(rng, weights, count):
    return np.array([rng.choice(len(row), count, p=row / row.sum()) for row in np.float64(weights)])


@each_seed
def test_multinomial_follows_the_weights_and_never_draws_a_weight_of_zero(seed):
    inputs, status, rng = judging("multinomial/forward/float32/basic", seed)
    right = draw(rng, inputs["x"], 128)
    assert status(out=right) == "pass"
    assert status(out=draw(rng, np.sqrt(inputs["x"]), 128)) == "wrong"
    right[0, 0] = inputs["x"][0].argmin()
    assert status(out=right) == "wrong"


@each_seed
def test_top_p_draws_from_the_nucleus_with_the_index_that_crosses_it(seed):
    inputs, status, rng = judging("top_p_sampling/forward/float32/basic", seed)
    x = inputs["x"]
    heavier = np.array([[row[row > each].sum() for each in row] for row in x])
    assert status(out=draw(rng, x * (heavier < 0.75), 1)) == "pass"
    assert status(out=draw(rng, x, 1)) == "wrong"
    assert status(out=x.argmax(1)[:, None]) == "wrong"


def test_top_k_may_name_any_of_tied_elements_but_none_twice():
    case = find("topk/forward/float32/basic")
    inputs, out = {"x": np.float32([[2, 0, 2, 2, 2]])}, np.float32([[2, 2, 2]])
    found = [
        judge(case, inputs, {"out": out, "indices": np.int64([each])}, "eager").status
        for each in ([0, 2, 3], [4, 0, 2], [0, 0, 2], [0, 1, 2])
    ]
    assert found == ["pass", "pass", "wrong", "wrong"]


@each_seed
def test_quantising_rounds_and_saturates(seed):
    inputs, status, _ = judging("quantize_per_tensor/forward/float32/basic", seed)
    levels = inputs["x"] * np.float32(256 / 3)
    assert status(out=np.int8(np.rint(levels).clip(-128, 127))) == "pass"
    assert status(out=np.int8(levels.clip(-128, 127))) == "wrong"
    assert status(out=np.int32(np.rint(levels)).astype(np.int8)) == "wrong"
