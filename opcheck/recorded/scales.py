"""Estimates S, the size of the terms behind each element of a result, by shaking the op's inputs."""

from collections.abc import Iterator

import numpy as np

from opcheck.core.bound import finite
from opcheck.core.dtypes import F64, Array, type_of, widen
from opcheck.core.stream import Stream
from opcheck.recorded.replayer import Arrays
from opcheck.recorded.trial import Trial

SHAKES = 5
RESIDUAL = 2.0**-44
# Enough to make every step round anew, and too little for a curve to show.
TREMOR = 2.0**-36


class Unstable(Exception):
    """Inputs one rounding away give a result of another shape."""


def sensitivity(trial: Trial, step: float) -> Arrays:
    """Σ |x · ∂y/∂x|. `step` is a real rounding error, so an output at a jump or a tie gets a huge value."""
    found = {name: np.zeros(each.shape) for name, each in trial.result.items()}
    for moved in (side for sides in _shaken(trial, step, (1, -1)) for side in sides):
        for name, each in trial.result.items():
            new, old = moved[name], widen(each)
            same = (new == old) | (np.isnan(new) & np.isnan(old))
            change = np.where(same, 0, np.nan_to_num(np.abs(new - old), nan=np.inf, posinf=np.inf))
            found[name] = np.maximum(found[name], change / step)
    # What is 0 to float64's precision is a residual, and has the rounding errors of the terms that cancelled.
    terms = max((np.linalg.norm(finite(each).ravel()) for each in _inexact(trial).values()), default=0)
    for name, each in trial.result.items():
        if not type_of(each).is_integer and np.all(np.abs(widen(each)) <= RESIDUAL * terms):
            found[name] = np.maximum(found[name], terms)
    return found


def roughness(trial: Trial) -> Arrays:
    """A float64 result's own rounding errors, in units of eps. They show terms that cancel inside the op."""
    found = {name: np.zeros(each.shape) for name, each in trial.result.items()}
    # Not to either side, where the errors would mirror each other and cancel.
    for near, far in _shaken(trial, TREMOR, (1, 2)):
        for name, each in trial.result.items():
            if type_of(each).part is F64:
                found[name] = np.maximum(
                    found[name], finite(np.abs(far[name] - 2 * near[name] + each)) / F64.eps
                )
    return found


def _shaken(trial: Trial, step: float, multiples: tuple[int, int]) -> Iterator[list[Arrays]]:
    """The widened results with every input moved by about `step` of its size, times each of `multiples`."""
    inexact, key = _inexact(trial), trial.case.stream("shakes").key
    sizes = {name: _sizes(each) for name, each in inexact.items()}
    for shake in range(SHAKES):
        moves = {
            name: step * size * Stream(key + 64 * shake + at).bell(size.size).reshape(size.shape)
            for at, (name, size) in enumerate(sizes.items())
        }
        yield [
            _result(trial, {name: each + by * moves[name] for name, each in inexact.items()})
            for by in multiples
        ]


def _result(trial: Trial, moved: Arrays) -> Arrays:
    result = Trial.of(trial.replayer, trial.case, trial.inputs | moved).result
    if any(name not in result or result[name].shape != each.shape for name, each in trial.result.items()):
        raise Unstable
    return {name: widen(each) for name, each in result.items()}


def _inexact(trial: Trial) -> Arrays:
    return {name: widen(each) for name, each in trial.inputs.items() if not type_of(each).is_integer}


def _sizes(array: Array) -> Array:
    """A small element may be added to an ordinary one, and be rounded as that is. A zero may be structure."""
    sizes = finite(np.abs(array))
    return np.where(sizes > 0, np.maximum(sizes, np.median(sizes) if sizes.size else 0), 0)
