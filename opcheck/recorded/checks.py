"""Judges a recorded call's case with no oracle. docs/recorded.md gives the checks and their reasons."""

from dataclasses import replace

import numpy as np

from opcheck.core.dtypes import F32, Array, type_of, widen
from opcheck.core.expectation import PASSED, Finding
from opcheck.core.judge import digest
from opcheck.core.report import Status
from opcheck.recorded.against import against
from opcheck.recorded.agreement import agreement
from opcheck.recorded.by_design import ByDesign
from opcheck.recorded.cases import WIDEST, RecordedCase
from opcheck.recorded.gradient import against_differences
from opcheck.recorded.replayer import Replayer
from opcheck.recorded.sketching import Detail, sketch_of
from opcheck.recorded.trial import RANDOM, Check, Trial, not_judged
from opcheck.recorded.variations import BASIC
from opcheck.running.framework import Failed
from opcheck.running.harness.wire import AFTER, AGAIN

MISFIT = Finding(Status.UNSUPPORTED, "It survives, but these shapes do not fit the call")


def examine(replayer: Replayer, case: RecordedCase) -> tuple[Finding, str]:
    """What was found, and the digest of the outputs if there were any."""
    # A hazard may spoil the heap. Each API starts on a clean one, and no failure is believed on another.
    if replayer.spoilt_by not in ("", case.call.api):
        replayer.renew()
    was_used = replayer.is_used
    finding, bits = _examine(replayer, case)
    if finding.status.fails and was_used and replayer.renew():
        finding, bits = _examine(replayer, case)
    if finding.status.fails:
        replayer.renew()
    if finding.status.fails or case.variation.hazard:
        replayer.spoilt_by = case.call.api
    return finding, bits


@np.errstate(all="ignore")
def _examine(replayer: Replayer, case: RecordedCase) -> tuple[Finding, str]:
    inputs = case.arrays()
    try:
        trial = Trial(replayer, case, inputs, replayer.call(case, inputs, must_work=case.is_as_recorded))
        again = replace(trial, result=replayer.call(case, inputs, again=True, must_work=True))
    except Failed as failure:
        found = failure.finding
        return Check.SURVIVES.named_in(found) if found.status.fails else found, ""
    if not trial.judged:
        return Finding(Status.UNSUPPORTED, f"It gives no {'gradient' if case.backward else 'result'}"), ""
    if (changed := _unchanged_inputs(again)).status.fails:
        return changed, ""
    if case.call.random:
        return RANDOM, ""
    if case.variation.shapes and ByDesign.FOLLOWS_STRIDES.excuses(case.call):
        return MISFIT, ""
    if ByDesign.UNWRITTEN.excuses(case.call):
        return not_judged("it leaves them unwritten by design"), ""
    if (differing := _repeated(trial, again)).status.fails:
        return differing, ""
    if not _is_valid(trial):
        return MISFIT, ""
    finding, detail = _values(trial)
    if finding.status.works:
        finding = replace(finding, sketch=sketch_of(trial.judged, trial.rounding.narrowest, detail))
    return finding, digest(trial.judged)


def _is_valid(trial: Trial) -> bool:
    """An op may let nonsense through while it is empty, and a change that refuses it must not be blamed."""
    if stand_in := trial.case.variation.stand_in:
        other = replace(trial.case, variation=stand_in, backward=False)
        try:
            trial.replayer.call(other, other.arrays())
        except Failed:
            return False
    return True


def _unchanged_inputs(again: Trial) -> Finding:
    call = again.case.call
    if call.api.endswith("_") or ByDesign.WRITES_INPUTS.excuses(call):
        return PASSED
    # With an option such as `out=` or `inplace=True`, an input is meant to hold the result.
    has_options = call.kwargs or len(call.args) > len(call.tensors)
    meant = [each.tobytes() for each in again.outputs.values()] if has_options else []
    for name, before in again.inputs.items():
        after = again.result.get(name + AFTER, before)
        if after.tobytes() not in (before.tobytes(), *meant):
            found = agreement({name + AFTER: after}, {name + AFTER: before}, again.rounding)
            if found.status.fails:
                return Check.SAME.named_in(found, "the call changed its input")
    return PASSED


def _repeated(trial: Trial, again: Trial) -> Finding:
    """A GPU adds in any order, so only more than rounding counts."""
    if digest(again.judged) == digest(trial.judged):
        return PASSED
    scales = {name: np.full(each.shape, _typical(each)) for name, each in trial.judged.items()}
    if not (found := agreement(again.judged, trial.judged, trial.rounding, scales)).status.fails:
        return PASSED
    message = f"{found.output} differs between two calls, as if it were never written"
    differing = Finding(Status.WRONG, message, output=found.output + AGAIN)
    return (Check.SURVIVES if trial.case.variation.hazard else Check.SAME).named_in(differing, "called twice")


def _values(trial: Trial) -> tuple[Finding, Detail]:
    """With how much of them to sketch: all, where this case is the one that others are held to."""
    case, on_cpu = trial.case, trial.replayer.reference
    variation = case.variation
    if variation.hazard:
        return PASSED, Detail.FINITE if variation.edit else Detail.FORM
    if variation.view and ByDesign.FOLLOWS_STRIDES.excuses(case.call):
        return not_judged("they follow the strides by design"), Detail.FORM
    if variation.view or variation.frozen is not None:
        plain = trial.beside(replace(case, variation=BASIC), trial.replayer)
        found = against(trial, plain) if plain else PASSED
        return Check.SAME.named_in(found, f"{variation.name} against basic"), Detail.FORM
    for wider in _wider(case):
        if wide := trial.beside(wider, on_cpu):
            return Check.NARROW.named_in(against(trial, wide), f"against {wider.dtype}"), Detail.FORM
    if on_cpu is not trial.replayer:
        plain = trial.beside(case, on_cpu)
        found = against(trial, plain) if plain else not_judged("eager mode on the CPU refuses the call")
        return Check.SAME.named_in(found, "against eager mode on the CPU"), Detail.VALUES
    if case.backward and case.dtype in WIDEST and not ByDesign.OWN_GRADIENT.excuses(case.call):
        return Check.GRADIENT.named_in(
            against_differences(trial), "against finite differences"
        ), Detail.VALUES
    return not_judged("no wider type takes the call") if _wider(case) else PASSED, Detail.VALUES


def _wider(case: RecordedCase) -> list[RecordedCase]:
    is_fixed = len(case.recorded.dtypes) == 1 or ByDesign.FOLLOWS_TYPE.excuses(case.call)
    if is_fixed or case.dtype.is_integer or case.dtype in WIDEST:
        return []
    return [case.widest, replace(case, dtype=F32)] if case.dtype.is_16_bit else [case.widest]


def _typical(array: Array) -> float:
    return float(np.median(np.abs(widen(array)))) if array.size and not type_of(array).is_integer else 0.0
