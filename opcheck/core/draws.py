"""Judges random numbers. Each limit is a concentration bound, which holds at any sample size."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from opcheck.core.dtypes import Array, DType, Shape, widen
from opcheck.core.expectation import PASSED, Finding, Precision, check_form
from opcheck.core.report import Status

# For one test of one case, so that the thousands in the full tier together stay under 10⁻⁶.
FALSE_ALARM = 1e-10
TAIL = math.log(2 / FALSE_ALARM)


@dataclass(frozen=True)
class Draws:
    """Independent draws in [low, high) from a symmetric distribution no heavier-tailed than a Gaussian."""

    shape: Shape
    mean: float
    std: float
    low: float
    high: float
    cdf: Callable[[Array], Array]
    optional: bool = False

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        if misfit := check_form(name, got, self.shape, precision.allowed):
            return misfit
        if got.size:
            for complaint, test in self._faults(widen(got).ravel(), DType(got.dtype.name)):
                return Finding(Status.WRONG, f"{name}: {complaint}", output=name, test=test)
        return PASSED

    def _faults(self, draws: Array, dtype: DType) -> Iterator[tuple[str, str]]:
        count, low, high, mean = draws.size, self.low, self.high, self.mean
        if (outside := draws[~((low <= draws) & (draws < high))]).size:
            complaint = (
                f"{outside.size} of {count} draws are outside [{low:g}, {high:g}), such as {outside[0]:g}"
            )
            yield complaint, f"(({low} <= got) & (got < {high})).all()"

        # A generator may work on a grid as coarse as the type is at the distribution's edge.
        grid = dtype.eps * (abs(mean) + 2 * self.std)
        limit = self.std * math.sqrt(2 * TAIL / count) + grid
        if abs(draws.mean() - mean) > limit:
            yield (
                f"the mean is {draws.mean():.5g}, not {mean:g} ± {limit:.2g}",
                f"abs(got.mean() - {mean}) <= {limit}",
            )

        # Laurent and Massart's bound on a chi-square.
        variance, found = self.std**2, np.mean((draws - mean) ** 2)
        limit = variance * 2 * (math.sqrt(TAIL / count) + TAIL / count) + 2 * self.std * grid
        if abs(found - variance) > limit:
            complaint = f"the variance is {found:.5g}, not {variance:.5g} ± {limit:.2g}"
            yield complaint, f"abs(((got - {mean}) ** 2).mean() - {variance}) <= {limit}"

        # Dvoretzky, Kiefer and Wolfowitz's bound, on the share of draws up to each one.
        points, limit = np.sort(draws), math.sqrt(TAIL / (2 * count))
        share = np.arange(count + 1) / count
        surplus, deficit = share[1:] - self.cdf(points + grid), self.cdf(points - grid) - share[:-1]
        for excess, relation, sign in ((surplus, "<=", 1), (deficit, "<", -1)):
            if excess.max() > limit:
                point = float(points[excess.argmax()])
                due = float(self.cdf(np.array(point + sign * grid)))
                complaint = (
                    f"{due + sign * excess.max():.2%} of the draws are {relation} {point:.5g}, not {due:.2%}"
                )
                yield complaint, f"{sign} * ((got {relation} {point}).mean() - {due}) <= {limit}"

        # Hoeffding's bound, on disjoint pairs.
        if pairs := count // 2:
            above = draws[: 2 * pairs] > mean
            agree = np.mean(above[0::2] == above[1::2])
            limit = math.sqrt(TAIL / (2 * pairs)) + grid / self.std
            if abs(agree - 0.5) > limit:
                sides = f"(got.ravel()[:{2 * pairs}] > {mean})"
                complaint = f"{agree:.2%} of neighbours are on the same side of the mean, not half"
                yield complaint, f"abs(({sides}[0::2] == {sides}[1::2]).mean() - 0.5) <= {limit}"
