"""Holds a float64 gradient against finite differences, where the function is smooth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from opcheck.core.bound import finding_of
from opcheck.core.dtypes import Array
from opcheck.core.expectation import Finding
from opcheck.core.report import Mismatch, Status
from opcheck.core.stream import Stream
from opcheck.recorded.replayer import Arrays

# Large enough for a float64 op that keeps a constant, or does a step, in float32.
STEP = 2.0**-13
TOLERANCE = 1e-4
ELEMENTS_AN_INPUT = 24
NUDGE = 2.0**-7


@dataclass(frozen=True)
class Slope:
    value: float
    doubt: float
    """How far its estimates differ: from either side, and over two lengths."""


@dataclass(frozen=True)
class Differentiated:
    """`loss` is the sum of the output times the upstream gradient, and NaN where the op refuses its inputs.

    `gradients` asks the framework, and gives those that it has by the input's name.
    """

    loss: Callable[[Arrays], float]
    gradients: Callable[[Arrays], Arrays]
    stream: Stream

    def mistake(self, inputs: Arrays, gradients: Arrays) -> Finding | None:
        if self._agrees_in_one_direction(inputs, gradients):
            return None
        if not (first := next(self._mistakes(inputs, gradients), None)):
            return None
        name, at, finding = first
        return finding if not self._is_tied(inputs, name, at) or self._is_wrong_nearby(inputs) else None

    def _agrees_in_one_direction(self, inputs: Arrays, gradients: Arrays) -> bool:
        """Two calls clear nearly every op. The elements are only tried one by one to be sure of a fault."""
        moves = {name: STEP * self._noise(inputs[name], at) for at, name in enumerate(gradients)}
        up, down = (self.loss(_moved(inputs, moves, sign)) for sign in (1, -1))
        terms = np.concatenate([(_parts(gradients[name]) * move).ravel() for name, move in moves.items()])
        return bool(abs((up - down) / 2 - terms.sum()) <= TOLERANCE / 10 * np.linalg.norm(terms) < np.inf)

    def _mistakes(self, inputs: Arrays, gradients: Arrays) -> Iterator[tuple[str, int, Finding]]:
        here = self.loss(inputs)
        for name, gradient in gradients.items():
            claimed = _parts(gradient)
            places = np.argsort(self.stream.uniform(claimed.size))[:ELEMENTS_AN_INPUT].tolist()
            slopes = {at: self._slope(inputs, here, name, at) for at in places}
            smooth = {at: each for at, each in slopes.items() if _is_smooth(each)}
            typical = max((abs(each.value) for each in smooth.values()), default=0.0)
            # An op that is flat everywhere, as rounding is, has whatever gradient its makers find useful.
            if not typical > TOLERANCE * STEP * abs(here):
                continue
            # One element's estimates may agree by chance where the op computes in fewer digits.
            bound = TOLERANCE * typical + 4 * max(each.doubt for each in smooth.values())
            doubted = [
                at
                for at, slope in smooth.items()
                if not abs(claimed[at] - slope.value) <= bound
                and (slope.value or not _has_repeated_indices(inputs))
            ]
            if doubted and not self._is_right_as_symmetric(inputs, here, name, claimed, smooth, bound):
                for at in doubted:
                    yield name, at, _finding(name, gradient, at, smooth[at].value, float(claimed[at]), bound)

    def _slope(self, inputs: Arrays, here: float, name: str, at: int) -> Slope:
        move = np.zeros(_parts(inputs[name]).size)
        move[at] = step = STEP * _sizes(inputs[name])[at]
        far_down, down, up, far_up = (self.loss(_moved(inputs, {name: move}, by)) for by in (-2, -1, 1, 2))
        # Each is exact for a parabola, so they differ only at a kink, at a jump, or in noise.
        central, wider = (up - down) / 2, (far_up - far_down) / 4
        left, right = (3 * here - 4 * down + far_down) / 2, (4 * up - 3 * here - far_up) / 2
        noise = np.spacing(abs(here))
        return Slope(central / step, float((np.ptp([central, wider, left, right]) + noise) / step))

    def _is_right_as_symmetric(
        self, inputs: Arrays, here: float, name: str, claimed: Array, slopes: dict[int, Slope], bound: float
    ) -> bool:
        """An op on a symmetric matrix may read one triangle, and share the gradient between both."""
        matrix = inputs[name]
        if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2]:
            return False
        mirrors = np.arange(claimed.size).reshape(*matrix.shape, -1).swapaxes(-2, -3).ravel()
        pairs = {at: (own, self._slope(inputs, here, name, mirrors[at])) for at, own in slopes.items()}
        if np.iscomplexobj(matrix) or not np.allclose(matrix, matrix.swapaxes(-1, -2), rtol=TOLERANCE):
            # What it does with the other triangle is then not defined.
            return any(bool(own.value) != bool(other.value) for own, other in pairs.values())
        return all(
            abs(claimed[at] + claimed[mirrors[at]] - own.value - other.value) <= 2 * bound + 4 * other.doubt
            for at, (own, other) in pairs.items()
        )

    def _is_tied(self, inputs: Arrays, name: str, at: int) -> bool:
        """Among three equal values no one moves the median, and yet it has no derivative there."""
        value = _parts(inputs[name])[at]
        return sum(int((each == value).sum()) for each in inputs.values() if each.dtype.kind == "f") > 1

    def _is_wrong_nearby(self, inputs: Arrays) -> bool:
        names = list(self.gradients(inputs))
        moves = {name: NUDGE * self._noise(inputs[name], 64 + at) for at, name in enumerate(names)}
        nearby = _moved(inputs, moves, 1)
        return any(self._mistakes(nearby, self.gradients(nearby)))

    def _noise(self, array: Array, number: int) -> Array:
        sizes = _sizes(array)
        return np.asarray(sizes * Stream(self.stream.key + number).bell(sizes.size))


def _has_repeated_indices(inputs: Arrays) -> bool:
    """Which of two writes to one place wins is not defined, and both may get its gradient."""
    return any(each.dtype.kind == "i" and np.unique(each).size < each.size for each in inputs.values())


def _is_smooth(slope: Slope) -> bool:
    return slope.doubt <= 0.01 * abs(slope.value) + 1e-9


def _parts(array: Array) -> Array:
    """Flat, with a complex element as two real ones."""
    flat = np.ascontiguousarray(array).ravel()
    return flat.astype(np.complex128).view(np.float64) if np.iscomplexobj(flat) else flat.astype(np.float64)


def _sizes(array: Array) -> Array:
    """What a step of each element is measured in."""
    sizes = np.nan_to_num(np.abs(_parts(array)), posinf=0)
    return np.where(sizes > 0, np.minimum(sizes, np.maximum(1, STEP * sizes)), 1)


def _moved(inputs: Arrays, moves: Arrays, by: float) -> Arrays:
    def moved(array: Array, move: Array) -> Array:
        return (_parts(array) + by * move).view(array.dtype).reshape(array.shape)

    return inputs | {name: moved(inputs[name], move) for name, move in moves.items()}


def _finding(name: str, gradient: Array, at: int, slope: float, claimed: float, bound: float) -> Finding:
    element, part = divmod(at, 2) if np.iscomplexobj(gradient) else (at, None)
    output = f"{name}.grad{'' if part is None else ('.real', '.imag')[part]}"
    index = tuple(map(int, np.unravel_index(element, gradient.shape)))
    error = abs(claimed - slope) if np.isfinite(claimed) else np.inf
    mismatch = Mismatch(output, gradient.shape, index, float(slope), claimed, float(error), float(bound), 1)
    return finding_of(Status.WRONG, mismatch, "the elements tried")
