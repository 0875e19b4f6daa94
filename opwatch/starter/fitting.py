"""Finding the call that a framework wants for an op, by holding each guess against the op's oracle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from opcheck.core.dtypes import F32, F64, FLOATS, ElementType
from opcheck.core.expectation import Finding
from opcheck.core.op import Op
from opcheck.core.report import Status
from opcheck.registry.python import squash
from opwatch.starter import trials
from opwatch.starter.calls import Call, callees_of, calls_of
from opwatch.starter.draft import Draft, Entry
from opwatch.starter.limits import limits_for, pinned
from opwatch.starter.probe import Callee, Probe
from opwatch.starter.trials import TensorOf, Trial

_MOST_FITS = 4
_MOST_STARTS = 4
# Of the ways to fail, the nearest to being the right call comes first.
_NEARNESS = (Status.WRONG, Status.ERROR, Status.CRASH, Status.TIMEOUT, Status.UNSUPPORTED, Status.SKIPPED)

Outcomes = list[tuple[Trial, Finding]]


@dataclass(frozen=True)
class Fit:
    """A call, and the form in which it first agreed with the oracle."""

    call: Call
    start: Trial
    forms: Sequence[Trial]

    @property
    def entry(self) -> Entry:
        limits = [pinned(name, self.start) for name in self.call.unused]
        return Entry(self.start.case.op, self.call.expression, self.call.callee.module, limits)


@dataclass(frozen=True)
class _Tried:
    fit: Fit
    outcomes: Outcomes
    """Of each form that its call can take, its start first."""
    backward: tuple[Trial, Finding] | None

    @property
    def merit(self) -> tuple[int, bool, int]:
        """Of two that do as well, the one that passes less on has less to be wrong about."""
        differentiates = self.backward is None or self.backward[1].status.works
        return len(_working(self.outcomes)), differentiates, len(self.fit.call.unused)

    @property
    def is_flawless(self) -> bool:
        return self.merit[:2] == (len(self.fit.forms), True)

    @property
    def no_gradient(self) -> str:
        """A wrong gradient is a finding. An exception or none at all may only mean that none is offered."""
        if self.backward is None or self.backward[1].status.works or self.backward[1].test:
            return ""
        return "" if self.backward[1].status is Status.UNSUPPORTED else _said(*self.backward)


@dataclass
class Fitter:
    probe: Probe
    draft: Draft
    known: Sequence[Callee]
    _misses: list[tuple[Fit, Trial, Finding]] = field(default_factory=list)

    def entry_for(self, op: Op) -> Entry | None:
        """None where the framework has nothing of its name."""
        self._misses.clear()
        tried = []
        for fit in islice(self.fits(op), _MOST_FITS):
            tried.append(_Tried(fit, self._outcomes(fit, fit.forms), self._backward(fit)))
            if tried[-1].is_flawless:
                break
        if tried:
            return self._limited(max(tried, key=lambda each: each.merit))
        if not self._misses:
            return None
        fit, trial, finding = min(self._misses, key=lambda miss: _NEARNESS.index(miss[2].status))
        return replace(fit.entry, doubt=_said(trial, finding))

    def fits(self, op: Op) -> Iterator[Fit]:
        """For each function or method of the op's name, the fullest call that works, then a lesser one."""
        held, callees = self.draft.dtypes, callees_of(op, self.known)
        dtypes: list[ElementType] = [each for each in (F32, F64) if each in op.dtypes and each in held]
        dtypes = dtypes or [each for each in op.dtypes if each in held][-1:]
        forms = [each for dtype in dtypes if callees and (each := trials.forms(op, dtype, held))]
        for callee in callees if forms else ():
            calls = calls_of(op, callee, trials.spellings(op, forms[0]))
            if fit := self._first_agreeing(calls, forms):
                yield fit
                lesser = [each for each in calls if len(each.unused) > len(fit.call.unused)]
                yield from filter(None, [self._first_agreeing(lesser, forms)])

    def _first_agreeing(self, calls: Sequence[Call], forms_by_type: Sequence[Sequence[Trial]]) -> Fit | None:
        for call in calls:
            for forms in forms_by_type:
                is_rough = False
                for fit in (Fit(call, start, forms) for start in _starts(call, forms)):
                    if (objection := self._objection(fit)) is None:
                        return fit
                    self._misses.append((fit, *objection))
                    finding = objection[1]
                    if finding.status in (Status.CRASH, Status.TIMEOUT):
                        return None
                    is_rough |= finding.status is Status.WRONG
                if not is_rough:  # else a wider type may tell a wrong call from a rough result
                    break
        return None

    def _objection(self, fit: Fit) -> tuple[Trial, Finding] | None:
        """A number that is left to the framework, as an `eps` is, may show only on special values."""
        adapter, start = self.draft.source(fit.entry), fit.start
        if not (finding := self.probe.examine(adapter, start.case)).status.works:
            return start, finding
        is_assumed = any(isinstance(start.arguments[name], float) for name in fit.call.unused)
        outcomes = self._outcomes(fit, trials.on_special_values(start)) if is_assumed else []
        return next((each for each in outcomes if each[1].status is Status.WRONG), None)

    def _outcomes(self, fit: Fit, wanted: Sequence[Trial]) -> Outcomes:
        adapter, limits = self.draft.source(fit.entry), fit.entry.limits
        allowed = [each for each in wanted if all(limit.holds(each) for limit in limits)]
        ordered = sorted(allowed, key=lambda each: each is not fit.start)
        return [(each, self.probe.examine(adapter, each.case)) for each in ordered]

    def _backward(self, fit: Fit) -> tuple[Trial, Finding] | None:
        trial = fit.start.changed(backward=True)
        if not (self.draft.gradients and trial.case.op.backward and trial.case.differentiated):
            return None
        return trial, self.probe.examine(self.draft.source(fit.entry), trial.case)

    def _limited(self, tried: _Tried) -> Entry:
        fit, start = tried.fit, tried.fit.start
        if not tried.outcomes[0][1].status.works:
            return replace(fit.entry, doubt=f"{start.case.id} worked once, and not again.")
        in_types = self._outcomes(fit, trials.in_other_types(start, self.draft.dtypes))
        proven, failing = [], []
        for trial, finding in tried.outcomes + in_types:
            # Where the same call is wrong in another float, it is not the call that is at fault.
            is_same = trial.options == start.options and trial.case.setup.dtype is not start.case.setup.dtype
            is_found = is_same and finding.status is Status.WRONG and trial.case.setup.dtype in FLOATS
            if finding.status.works or is_found:
                proven.append(trial)
            elif finding.status is not Status.UNSUPPORTED:
                failing.append((trial, finding))
        limits = limits_for(proven, [(trial, _said(trial, finding)) for trial, finding in failing])
        entry = replace(fit.entry, limits=[*fit.entry.limits, *limits], no_gradient=tried.no_gradient)
        # Under another name than the op's, it may be another op that only sometimes gives the same.
        for trial, finding in () if _is_namesake(fit.call.callee, entry.op) else failing:
            if finding.status is Status.WRONG and all(limit.holds(trial) for limit in limits):
                return replace(entry, doubt=_said(trial, finding))
        return entry


def _is_namesake(callee: Callee, op: Op) -> bool:
    return callee.is_operator or callee.squashed == squash(op.name)


def _starts(call: Call, forms: Sequence[Trial]) -> list[Trial]:
    """One for each value that the framework might assume for the arguments that it is not given."""
    starts: dict[str, Trial] = {}
    for trial in forms:
        unused = [trial.arguments[name] for name in call.unused]
        is_telling = trial is forms[0] or trial.case.shape == forms[0].case.shape
        if is_telling and not any(isinstance(each, TensorOf) for each in unused):
            starts.setdefault(repr(unused), trial)
    return list(starts.values())[:_MOST_STARTS]


def _working(outcomes: Outcomes) -> list[Trial]:
    return [trial for trial, finding in outcomes if finding.status.works]


def _said(trial: Trial, finding: Finding) -> str:
    return f"{trial.case.id}: {finding.message.removeprefix('The adapter failed, not the framework: ')}"
