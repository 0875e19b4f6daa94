"""Conditions that keep an adapter to the forms of call that were seen to work.

A form that fails may be the framework's fault, or only our misreading of its arguments. Nothing here can
tell which, so it becomes `unsupported`, and a person can lift the limit.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opcheck.core.dtypes import FLOATS
from opwatch.starter.trials import TensorOf, Trial


@dataclass(frozen=True)
class Limit:
    condition: str
    holds: Callable[[Trial], bool]
    why: str = ""


def pinned(name: str, trial: Trial) -> Limit:
    """For an argument that is not passed on."""
    return _among(name, [trial.arguments[name]])


def limits_for(working: Sequence[Trial], failing: Sequence[tuple[Trial, str]]) -> list[Limit]:
    """Each time the one that loses the fewest working forms. A form that also worked is never ruled out."""
    limits = []
    proven = [trial.arguments for trial in working]
    left = [(trial, why) for trial, why in failing if trial.arguments not in proven]
    while left:
        candidates = [
            each for each in _candidates(working, [trial for trial, _ in left]) if each.holds(working[0])
        ]
        costs = [
            (
                sum(not each.holds(trial) for trial in working),
                sum(each.holds(trial) for trial, _ in left),
                place,
            )
            for place, each in enumerate(candidates)
        ]
        if not (useful := [cost for cost in costs if cost[1] < len(left)]):
            break
        best = candidates[min(useful)[2]]
        limits.append(replace(best, why=next(why for trial, why in left if not best.holds(trial))))
        working = list(filter(best.holds, working))
        left = [(trial, why) for trial, why in left if best.holds(trial)]
    return limits


def _candidates(working: Sequence[Trial], failing: Sequence[Trial]) -> Iterator[Limit]:
    """The most general first."""
    first = working[0]
    inputs = [each.name for each in first.case.op.inputs if not each.scalar]
    for name in first.arguments:
        values = [trial.arguments[name] for trial in (*working, *failing)]
        yield _on(name, "{} is not None", lambda value: value is not None)
        if name in inputs:
            yield _on(name, "{} is None", lambda value: value is None)
            yield _on(name, "is_tensor({})", lambda value: isinstance(value, TensorOf))
            continue
        yield _on(name, "not isinstance({}, list)", lambda value: not isinstance(value, list))
        if all(type(each) is int for each in values):
            yield _on(name, "{} >= 0", lambda value: value >= 0)
        if all(isinstance(each, list) and all(type(item) is int for item in each) for each in values):
            yield _on(name, "all(each >= 0 for each in {})", lambda value: min(value, default=0) >= 0)
    yield from _on_types(inputs, working, failing)
    for name in (name for name in first.arguments if name not in inputs):
        yield _among(name, [trial.arguments[name] for trial in working])
        yield pinned(name, first)


def _on_types(inputs: Sequence[str], working: Sequence[Trial], failing: Sequence[Trial]) -> Iterator[Limit]:
    """Of the inputs that have the type under test, which indices and masks do not."""
    first = working[0]
    names = [name for name in inputs if first.arguments[name] == TensorOf(first.case.setup.dtype)]

    def types(trial: Trial) -> set[str]:
        return {each.dtype for name in names if isinstance(each := trial.arguments[name], TensorOf)}

    found = f"dtypes({', '.join(names)})"
    refused = set[str]().union(*map(types, failing)).difference(*map(types, working))
    yield Limit(f"{found} <= FLOATS", lambda trial: types(trial) <= set(FLOATS))
    yield Limit(f"{found}.isdisjoint({_literal(sorted(refused))})", lambda trial: not types(trial) & refused)
    yield Limit(f"len({found}) == 1", lambda trial: len(types(trial)) == 1)


def _on(name: str, condition: str, test: Callable[[Any], bool]) -> Limit:
    return Limit(condition.format(name), lambda trial: test(trial.arguments[name]))


def _among(name: str, values: Sequence[Any]) -> Limit:
    distinct = list(dict.fromkeys(map(_literal, values)))
    condition = f"{name} in ({', '.join(distinct)})"
    if len(distinct) == 1:
        condition = f"{name} {'is' if distinct[0] in ('None', 'True', 'False') else '=='} {distinct[0]}"
    return Limit(condition, lambda trial: trial.arguments[name] in values)


def _literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float) and value - value:
        return f'float("{value}")'
    return json.dumps(value) if isinstance(value, str) else repr(value)
