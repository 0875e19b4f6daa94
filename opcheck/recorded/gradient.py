"""Holds a trial's float64 gradients against finite differences of its first inexact output."""

from dataclasses import replace

import numpy as np

from opcheck.core.expectation import PASSED, Finding
from opcheck.recorded.agreement import agreement
from opcheck.recorded.cases import WIDEST
from opcheck.recorded.finite_differences import Differentiated
from opcheck.recorded.replayer import Arrays
from opcheck.recorded.trial import RANDOM, Trial, not_judged
from opcheck.running.framework import Failed
from opcheck.running.harness.recorded.replay import UPSTREAM, first_inexact, output_name
from opcheck.running.harness.recorded.tensors import upstream_like


def against_differences(trial: Trial) -> Finding:
    replayer, case = trial.replayer, trial.case
    name = output_name(first_inexact([each.dtype.name for each in trial.outputs.values()]) or 0)
    output = trial.outputs[name]
    if output.dtype.name not in WIDEST:
        return not_judged("the output is too coarse for differences")
    for role, gradient in _by_input(trial.judged).items():
        if gradient.shape != trial.inputs[role].shape:
            return agreement(trial.judged, {f"{role}.grad": trial.inputs[role]}, trial.rounding)
    upstream = upstream_like(trial.inputs[UPSTREAM], output.shape, output.dtype.name)

    def loss(inputs: Arrays) -> float:
        try:
            moved = replayer.call(replace(case, backward=False), inputs).get(name)
        except Failed:
            return np.nan
        return (
            np.nan if moved is None or moved.shape != output.shape else float(np.vdot(upstream, moved).real)
        )

    def gradients(inputs: Arrays) -> Arrays:
        try:
            return _by_input(Trial.of(replayer, case, inputs).judged)
        except Failed:
            return {}

    function = Differentiated(loss, gradients, case.stream("slopes"))
    if not (mistake := function.mistake(trial.inputs, _by_input(trial.judged))):
        return PASSED
    return RANDOM if trial.is_random() else mistake


def _by_input(gradients: Arrays) -> Arrays:
    return {name.removesuffix(".grad"): each for name, each in gradients.items()}
