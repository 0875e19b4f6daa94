"""Holds one trial against another. Most agree at once; for the rest, innocent causes are ruled out first."""

from dataclasses import replace

import numpy as np

from opcheck.core.dtypes import BF16, type_of, widen
from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.recorded.agreement import Rounding, agreement
from opcheck.recorded.cases import WIDEST
from opcheck.recorded.replayer import Arrays
from opcheck.recorded.scales import Unstable, roughness, sensitivity
from opcheck.recorded.trial import RANDOM, Trial, not_judged
from opcheck.running.framework import Failed
from opcheck.running.harness.recorded.replay import UPSTREAM

RESIDUAL, SMALL = 2.0**-18, 2.0**-7


def against(trial: Trial, other: Trial) -> Finding:
    frozen = f"x{trial.case.variation.frozen}.grad"
    reference = {name: each for name, each in other.judged.items() if name != frozen}
    autocast = other.replayer is not trial.replayer and trial.replayer.framework.launch.mode == "amp"
    rounding = replace(trial.rounding, autocast=autocast)
    if (quick := agreement(trial.judged, reference, rounding)).status is Status.PASS:
        return quick
    if other.is_random():
        return RANDOM

    try:
        return _with_scales(trial, other, reference, rounding)
    except (Failed, Unstable):
        return not_judged("one rounding of an input changes too much")


def _with_scales(trial: Trial, other: Trial, reference: Arrays, rounding: Rounding) -> Finding:
    # A smaller step would be lost in the other's own rounding.
    step = max(rounding.narrowest.eps, 4 * other.rounding.narrowest.eps, BF16.eps * rounding.autocast)
    scales = sensitivity(other, step)
    if trial.case.backward:
        overflows = _largest(other.outputs) > rounding.narrowest.largest
        if overflows or agreement(trial.outputs, other.outputs, rounding, scales).status.fails:
            return not_judged("the forward passes differ already")
        # A backward pass subtracts terms this large, as in a norm or with a saved exponent.
        terms = _largest(trial.inputs) * _largest({UPSTREAM: trial.inputs[UPSTREAM]}) + _largest(reference)
        rounding = replace(rounding, cancelled=terms)
        reference = _without_residuals(trial, reference)
    found = agreement(trial.judged, reference, rounding, scales)
    if found.status.fails and _is_a_factorization(other):
        loose = {name: np.full(each.size, scales[name].max(initial=0)) for name, each in reference.items()}
        if not agreement(_magnitudes(trial.judged), _magnitudes(reference), rounding, loose).status.fails:
            return Finding(Status.PASS, "It is right up to signs and order")
    if found.status.fails and other.case.dtype in WIDEST and trial.case.dtype not in WIDEST:
        rough = {name: scales[name] + each for name, each in roughness(other).items()}
        if not agreement(trial.judged, reference, rounding, rough).status.fails:
            return replace(found, status=Status.IMPRECISE)
    return found


def _without_residuals(trial: Trial, gradients: Arrays) -> Arrays:
    """One that all but cancels, as in a norm of two elements, need only be small beside the others."""
    size = _largest({UPSTREAM: trial.inputs[UPSTREAM], **gradients})

    def is_residual(name: str) -> bool:
        got = np.abs(widen(trial.judged.get(name, np.array(np.nan))))
        return bool(np.all(np.abs(gradients[name]) <= RESIDUAL * size) and np.all(got <= SMALL * size))

    return {name: each for name, each in gradients.items() if not is_residual(name)}


def _is_a_factorization(trial: Trial) -> bool:
    """Of a matrix, it gives several results, or complex ones for real inputs. None of them is unique."""
    inexact = [each for each in trial.outputs.values() if not type_of(each).is_integer]
    is_real = not any(map(np.iscomplexobj, trial.inputs.values()))
    has_factors = len(inexact) > 1 or (is_real and any(map(np.iscomplexobj, inexact)))
    return has_factors and not trial.case.backward and any(each.ndim > 1 for each in trial.inputs.values())


def _magnitudes(outputs: Arrays) -> Arrays:
    """What is left without signs, phases and order."""
    return {
        name: each.ravel() if type_of(each).is_integer else np.sort(np.abs(each), axis=None)
        for name, each in outputs.items()
    }


def _largest(arrays: Arrays) -> float:
    sizes = (np.abs(widen(each)) for each in arrays.values() if not type_of(each).is_integer)
    return max((float(each[np.isfinite(each)].max(initial=0)) for each in sizes), default=0)
