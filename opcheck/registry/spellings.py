"""What a framework with no scanner calls the suite's ops."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from opcheck.registry.python import squash
from opcheck.registry.suite import Calls, last_name

_OTHER_NAMES = {
    "concat": ("cat", "concatenate"),
    "equal": ("eq",),
    "gaussian": ("randn", "normal"),
    "greater_equal": ("ge",),
    "greater_than": ("gt", "greater"),
    "less_equal": ("le",),
    "less_than": ("lt", "less"),
    "matmul": ("dot",),
    "multiply": ("mul",),
    "not_equal": ("ne", "neq"),
    "uniform": ("rand",),
}
"""In common use, for a framework whose adapter we do not know."""


class Spellings(NamedTuple):
    ops: dict[str, str]
    """By each squashed name, the op that it goes by."""
    checked_by: dict[str, list[str]]


def spellings_of(suite: Sequence[str], calls: Calls) -> Spellings:
    """An op that `calls` does not know is its namesake. One that the target lacks is not checked."""
    callers = defaultdict(list)
    for op in suite:
        for name in names_of(op, calls):
            callers[name].append(op)
    # `amax` and `max` both call tinygrad's `max`, which goes by the latter.
    ops = {name: min(own, key=lambda op: squash(op) != name) for name, own in callers.items()}
    checked_by = {op: [op] for own in callers.values() for op in own}
    for name, own in callers.items():
        checked_by[ops[name]] = list(dict.fromkeys([*checked_by[ops[name]], *own]))
    return Spellings({squash(op): op for op in suite if op not in checked_by} | ops, checked_by)


def names_of(op: str, calls: Calls) -> list[str]:
    """Squashed."""
    own = [last_name(call) for call in calls[op]] if op in calls else [op]
    return list(dict.fromkeys(map(squash, [*own, *(_OTHER_NAMES.get(op, ()) if own else ())])))
