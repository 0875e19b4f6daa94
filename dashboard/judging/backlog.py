"""Working through a backlog in which one item may fail every time, as with a damaged report."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from django.db import OperationalError

Item = TypeVar("Item")


def work_through(items: Iterable[Item], action: Callable[[Item], object]) -> None:
    """One that fails holds up no other. The first failure is raised at the end."""
    failures = []
    for item in items:
        try:
            action(item)
        except OperationalError:
            raise  # the database's trouble, and not this item's
        except Exception as failure:
            failures.append(failure)
    if failures:
        raise failures[0]
