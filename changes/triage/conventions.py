"""What the rules need to know of a framework's own ways."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from types import MappingProxyType
from typing import NamedTuple


class Comparer(NamedTuple):
    """A function that compares within tolerances."""

    defaults: Mapping[str, str]
    """In the order in which it takes them."""
    position: int | None = None
    """Of the first, if it takes them by position too."""
    raised: Mapping[str, Mapping[str, str]] = MappingProxyType({})
    """Other defaults, in the tests whose names match a pattern. The last that matches counts."""


@dataclass(frozen=True, eq=False)
class Conventions:
    comparers: Mapping[str, Comparer] = field(default_factory=dict)
    hip_folders: frozenset[str] = frozenset()
    """HIP builds these, though no build file near them says so."""
    namespaces: frozenset[str] = frozenset()
    """Modules through which a test's guard may reach a function, or not."""
    op_attributes: frozenset[str] = frozenset()
    """A test names its op by assigning a string to one of these."""
    registrations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """How an op is registered, with `{}` for its name, and the pathspecs of where."""
    device_marks: frozenset[str] = frozenset()
    """In a test's path: it is for that device, and its namesakes elsewhere do not stand in for it."""
    copy_suffixes: frozenset[str] = frozenset()
    """What the name of a test file gains when part of the file is set apart."""

    def __or__(self, other: "Conventions") -> "Conventions":
        return Conventions(*(getattr(self, each.name) | getattr(other, each.name) for each in fields(self)))
