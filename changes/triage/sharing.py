"""Work that several rules need, done once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

Owner = TypeVar("Owner")
T = TypeVar("T")


def shared(work: Callable[[Owner], T]) -> Callable[[Owner], T]:
    """`cached_property` for a function outside the class: the result lives as long as its argument."""

    @wraps(work)
    def remembering(owner: Owner) -> T:
        known, key = vars(owner), f"{work.__module__}.{work.__name__}"
        if key not in known:
            known[key] = work(owner)
        return cast(T, known[key])

    return remembering
