"""Judges a recorded call's case with no oracle. docs/recorded.md gives the checks and their reasons."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from opcheck.core.dtypes import F32, F64, Array, type_of, widen
from opcheck.core.expectation import PASSED, Finding
from opcheck.core.judge import digest
from opcheck.core.report import Status
from opcheck.recorded.agreement import Unstable, agreement, canonical, sensitivity
from opcheck.recorded.by_design import ByDesign
from opcheck.recorded.cases import WIDEST, RecordedCase
from opcheck.recorded.gradient import Differentiated
from opcheck.recorded.replayer import Arrays, Replayer
from opcheck.recorded.sketching import sketch_of
from opcheck.recorded.variations import BASIC
from opcheck.running.framework import Failed
from opcheck.running.harness.recorded.replay import UPSTREAM, first_inexact
from opcheck.running.harness.recorded.tensors import upstream_like
from opcheck.running.harness.wire import AFTER, AGAIN

NARROW, GRADIENT, SAME, SURVIVES = "Narrow against wide", "Gradient", "Same answer", "Survives"


def examine(replayer: Replayer, case: RecordedCase) -> tuple[Finding, str]:
    """What was found, and the digest of the outputs if there were any."""
    # A hazard may spoil the heap. Each API starts on a clean one, and no failure is believed on another.
    if replayer.spoilt_by not in ("", case.call.api):
        replayer.renew()
    was_used = replayer.is_used
    found = Examination(replayer, case).outcome()
    if found[0].status.fails and was_used and replayer.renew():
        found = Examination(replayer, case).outcome()
    if found[0].status.fails:
        replayer.renew()
    if found[0].status.fails or case.variation.hazard:
        replayer.spoilt_by = case.call.api
    return found


class Examination:
    def __init__(self, replayer: Replayer, case: RecordedCase) -> None:
        self.replayer, self.case, self.inputs = replayer, case, case.arrays()
        inexact = [type_of(each).part for each in self.inputs.values() if not type_of(each).is_integer]
        self.narrowest = max(inexact, key=lambda each: each.eps, default=F64)
        self.terms = max((each.size for each in self.inputs.values()), default=1)
        self.has_wider = False
        self._results: dict[str, Arrays | None] = {}

    def outcome(self) -> tuple[Finding, str]:
        case = self.case
        try:
            self.outputs = self.replayer.call(case, self.inputs, must_work=case.is_as_recorded)
            again = self.replayer.call(case, self.inputs, again=True, must_work=True)
        except Failed as failure:
            return self._stopped_by(failure.finding), ""
        self.judged = _judged(self.outputs, case)
        if not self.judged:
            return Finding(Status.UNSUPPORTED, f"It gives no {'gradient' if case.backward else 'result'}"), ""
        with np.errstate(all="ignore"):
            worst = PASSED
            for finding in self._findings(again):
                worst = max(finding, worst, key=lambda each: (each.status.severity, bool(each.message)))
                if worst.status.fails:
                    return worst, ""
            with_values = self._is_repeatable and not (self.has_wider or case.variation.hazard)
            sketch = sketch_of(self.judged, self.narrowest, with_values) if not case.call.random else None
        return replace(worst, sketch=sketch), digest(self.judged) if self._is_repeatable else ""

    def _stopped_by(self, finding: Finding) -> Finding:
        """To refuse strides or a frozen input, and take the plain call, is no clean refusal."""
        if finding.status in (Status.CRASH, Status.TIMEOUT, Status.ERROR):
            return _named(SURVIVES, finding)
        is_clean = finding.status is Status.SKIPPED or finding.message.startswith("NotImplementedError")
        if not is_clean and self.case.variation.view and self._plain and self._result_of(self._plain):
            return _named(SAME, replace(finding, status=Status.ERROR), "only dense inputs are taken")
        return finding

    def _findings(self, again: Arrays) -> Iterator[Finding]:
        case, replayer = self.case, self.replayer
        yield self._unchanged_inputs(again)
        if not self._is_repeatable:
            yield Finding(
                Status.PASS, "Its values are not judged: they are random, or left unwritten by design"
            )
            return
        yield self._repeated(_judged(again, case))
        if case.variation.hazard:
            return
        if self._plain:
            yield self._against(self._plain, replayer, SAME, f"{case.variation.name} against basic")
        elif case.variation.view:
            return
        elif case.dtype.is_integer:
            if replayer.reference is not replayer:
                yield self._against(case, replayer.reference, SAME, "against eager mode on the CPU")
        elif case.dtype not in WIDEST:
            yield self._narrow_against_wide()
        elif replayer.reference is not replayer:
            yield self._against(case, replayer.reference, SAME, "against eager mode on the CPU")
        elif case.backward and not ByDesign.OWN_GRADIENT.excuses(case.call):
            yield self._gradient()

    @cached_property
    def _is_repeatable(self) -> bool:
        return not (self.case.call.random or ByDesign.UNWRITTEN.excuses(self.case.call))

    @cached_property
    def _plain(self) -> RecordedCase | None:
        """The case whose answer this one must give."""
        variation = self.case.variation
        is_strided = variation.view and not ByDesign.FOLLOWS_STRIDES.excuses(self.case.call)
        return replace(self.case, variation=BASIC) if is_strided or variation.frozen is not None else None

    def _unchanged_inputs(self, again: Arrays) -> Finding:
        call = self.case.call
        says_so = call.api.endswith("_") or ByDesign.WRITES_INPUTS.excuses(call)
        results = [each.tobytes() for name, each in again.items() if not name.endswith(AFTER)]
        for name, before in self.inputs.items():
            after = again.get(name + AFTER, before)
            # An input that holds the result was meant to, as with `out=` or `inplace=True`.
            is_meant = says_so or (
                after.tobytes() in results and (call.kwargs or len(call.args) > len(call.tensors))
            )
            if not is_meant and after.tobytes() != before.tobytes():
                found = agreement({name + AFTER: after}, {name + AFTER: before}, self.narrowest, 1)
                if found.status.fails:
                    return _named(SAME, found, "the call changed its input")
        return PASSED

    def _repeated(self, again: Arrays) -> Finding:
        """A GPU adds in any order, so only more than rounding counts."""
        if digest(again) == digest(self.judged):
            return PASSED
        scales = {name: np.full(each.shape, _typical(each)) for name, each in self.judged.items()}
        found = agreement(again, self.judged, self.narrowest, self.terms, scales)
        if not found.status.fails:
            return PASSED
        check, why = (SURVIVES, "unwritten memory") if self.case.variation.hazard else (SAME, "called twice")
        message = f"{found.output} differs between two calls, as if it were never written"
        return _named(check, Finding(Status.WRONG, message, output=found.output + AGAIN), why)

    def _narrow_against_wide(self) -> Finding:
        if ByDesign.FOLLOWS_TYPE.excuses(self.case.call) or self.case.recorded.dtypes == (self.case.dtype,):
            return PASSED
        wider = [self.case.widest, *([replace(self.case, dtype=F32)] if self.case.dtype.is_16_bit else [])]
        for wide in wider:
            if self._result_of(wide, self.replayer.reference):
                self.has_wider = True
                return self._against(
                    wide, self.replayer.reference, NARROW, f"{self.case.dtype} against {wide.dtype}"
                )
        return Finding(Status.PASS, "There is no wider type to hold it against")

    def _against(self, other: RecordedCase, replayer: Replayer, check: str, why: str) -> Finding:
        """Most results agree at once. For the rest, each innocent cause is ruled out before any blame."""
        if not (whole := self._result_of(other, replayer)):
            return PASSED
        frozen = f"x{self.case.variation.frozen}.grad"
        reference = {name: each for name, each in _judged(whole, other).items() if name != frozen}
        autocast = replayer is not self.replayer and self.replayer.framework.launch.mode == "amp"
        quick = agreement(self.judged, reference, self.narrowest, self.terms, autocast=autocast)
        if quick.status is Status.PASS:
            return quick

        inputs = other.typed(self.inputs)
        try:
            if digest(replayer.call(other, inputs, seed=1)) != digest(whole):
                return Finding(Status.PASS, "Its values are not judged: they are random")
            step = max(self.narrowest.eps, 4 * other.dtype.eps, F32.eps * autocast * 2**16)
            scales = sensitivity(
                lambda moved: replayer.call(other, other.typed(moved)),
                inputs,
                whole,
                step,
                other.stream("shakes"),
            )
        except (Failed, Unstable):
            return Finding(
                Status.PASS, "Its values are not judged: one rounding of an input changes too much"
            )

        def held(got: Arrays, wanted: Arrays) -> Finding:
            return agreement(got, wanted, self.narrowest, self.terms, scales, autocast)

        forward = {name: each for name, each in whole.items() if name.startswith("out")}
        if self.case.backward and held(self.outputs, forward).status.fails:
            return Finding(Status.PASS, "Its gradients are not judged: the forward passes differ already")
        found = held(self.judged, reference)
        if found.status.fails and self._is_one_of_many(forward, scales):
            return Finding(Status.PASS, "It is right up to signs and order")
        return found if found.status is Status.PASS else _named(check, found, why)

    def _is_one_of_many(self, wide: Arrays, scales: Arrays) -> bool:
        """A factorization has several outputs, or complex ones for real inputs, and is not unique."""
        inexact = [each for each in wide.values() if not type_of(each).is_integer]
        is_real = not any(map(np.iscomplexobj, self.inputs.values()))
        factors = len(inexact) > 1 or (is_real and any(map(np.iscomplexobj, inexact)))
        if self.case.backward or not factors or not any(each.ndim > 1 for each in self.inputs.values()):
            return False
        wanted = canonical(wide)
        loose = {name: np.full(each.shape, np.max(scales[name], initial=0)) for name, each in wanted.items()}
        return not agreement(canonical(self.judged), wanted, self.narrowest, self.terms, loose).status.fails

    def _gradient(self) -> Finding:
        case, replayer, forward = self.case, self.replayer, replace(self.case, backward=False)
        outputs = {name: each for name, each in self.outputs.items() if name.startswith("out")}
        name = list(outputs)[first_inexact([each.dtype.name for each in outputs.values()]) or 0]
        shape, kind = outputs[name].shape, "complex128" if np.iscomplexobj(outputs[name]) else "float64"
        upstream = upstream_like(self.inputs[UPSTREAM], shape, kind)

        def loss(inputs: Arrays) -> float:
            try:
                output = replayer.call(forward, inputs).get(name)
            except Failed:
                return np.nan
            fits = output is not None and output.shape == shape
            return float(np.vdot(upstream, widen(output)).real) if output is not None and fits else np.nan

        def gradients(inputs: Arrays) -> Arrays:
            try:
                return _by_input(_judged(replayer.call(case, inputs), case))
            except Failed:
                return {}

        for role, gradient in _by_input(self.judged).items():
            if gradient.shape != (wanted := self.inputs[role].shape):
                return _named(GRADIENT, agreement(self.judged, {f"{role}.grad": np.zeros(wanted)}, F64, 1))
        mistake = Differentiated(loss, gradients, case.stream("slopes")).mistake(
            self.inputs, _by_input(self.judged)
        )
        return _named(GRADIENT, mistake, "against finite differences") if mistake else PASSED

    def _result_of(self, other: RecordedCase, replayer: Replayer | None = None) -> Arrays | None:
        """From this case's own rounded inputs. A failure there is that other case's to report."""
        if other.id not in self._results:
            try:
                self._results[other.id] = (replayer or self.replayer).call(other, other.typed(self.inputs))
            except Failed:
                self._results[other.id] = None
        return self._results[other.id]


def _judged(outputs: Arrays, case: RecordedCase) -> Arrays:
    """The gradients of a backward case, and else the outputs."""
    return {
        name: each
        for name, each in outputs.items()
        if not name.endswith(AFTER) and name.endswith(".grad") == case.backward
    }


def _by_input(gradients: Arrays) -> Arrays:
    return {name.removesuffix(".grad"): each for name, each in gradients.items()}


def _typical(array: Array) -> float:
    return 0.0 if type_of(array).is_integer else float(np.median(np.abs(widen(array)))) if array.size else 0.0


def _named(check: str, finding: Finding, why: str = "") -> Finding:
    return replace(finding, message=f"{check}{f' ({why})' if why else ''}: {finding.message}")
