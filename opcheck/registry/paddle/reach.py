"""The ops that an edit of one of Paddle's files touches."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from opcheck.registry.cells import Cell
from opcheck.registry.inventory import INERT, TESTS, Reach
from opcheck.registry.paddle import includes, tests
from opcheck.registry.paddle.ops import full_name

if TYPE_CHECKING:
    from opcheck.registry.paddle.inventory import Paddle

MOST_NAMED = 20
"""Code that more ops than this depend on is shared: a list of them all would say nothing."""


def reach(path: str, before: "Paddle", after: "Paddle") -> Reach:
    kind = after.kind_of(path)
    if kind == "source":
        return _of_source(path, before, after)
    if kind is None or kind in ("cmake", "dtypes"):
        return Reach(shared=not (INERT.search(path) or TESTS.search(path) or path.startswith("tools/")))
    old, new = _pieces(kind, path, before), _pieces(kind, path, after)
    if old is None or new is None:
        return Reach(shared=kind != "test")
    edited = [(before, old[key]) for key in old.keys() - new.keys()]
    edited += ((after, new[key]) for key in new.keys() - old.keys())
    if kind == "test" and not edited:  # such as a reference function, which any of its classes may use
        edited = [(after, case) for case in new.values()]
    found = [set(_ops_of(kind, path, piece, side)) for side, piece in edited]
    named = [ops for ops in found if 0 < len(ops) <= MOST_NAMED]
    return Reach(frozenset[str]().union(*named), shared=kind != "test" and len(named) < len(found))


def _pieces(kind: str, path: str, side: "Paddle") -> dict[Hashable, Any] | None:
    """The parts of a file, each by something that changes when it does. None if the clone lacks it."""
    if path not in side.files[kind]:
        return {}
    if (pieces := side.read(kind, [path]).get(path)) is None:
        return None
    return {getattr(piece, "digest", piece): piece for piece in pieces}


def _ops_of(kind: str, path: str, piece: Any, side: "Paddle") -> Iterable[str]:
    match kind:
        case "yaml":
            name = full_name(path, piece.name)
            return [side.ops.named(name) or side.ops.of_kernel(name)]
        case "op_list":
            return [side.ops.of_operator(piece[0])]
        case "shapes":
            return side.ops.functions.get(piece[0], ())
        case "python":
            return set(piece.ops(side.ops))
    return tests.subjects(path, piece, side.ops, side.apis)


def _of_source(path: str, before: "Paddle", after: "Paddle") -> Reach:
    side = after if path in after.sources else before
    if own := before.ops_in(path) | after.ops_in(path):
        if only := _only_registrations(path, before, after):
            return Reach(frozenset(only))
        # Other kernels call this one through its header.
        return Reach(frozenset(own), shared=len(_users(_headers(path, side), side)) > MOST_NAMED)
    roots = [path, *_headers(path, side)]
    users = _users(roots, side)
    if 0 < len(users) <= MOST_NAMED:
        return Reach(frozenset(users))
    direct = (each for root in roots for each in side.included_by.get(root, ()))
    namesakes = (side.ops_in(each) for each in direct if includes.family(each) == includes.family(path))
    return Reach(frozenset[str]().union(*namesakes), shared=True)


def _only_registrations(path: str, before: "Paddle", after: "Paddle") -> set[str]:
    """Where nothing else changed: one more dtype for `relu` leaves the file's sixty other ops alone."""
    old, new = before.sources.get(path), after.sources.get(path)
    if not (old and new) or old.rest != new.rest:
        return set()
    differing = {each[1:] for each in old.registrations} ^ {each[1:] for each in new.registrations}
    return {after.op_of(Cell(what.kernel, "", "", what.legacy)) for what, _ in differing}


def _headers(path: str, side: "Paddle") -> list[str]:
    included = side.sources[path].includes if path in side.sources else ()
    return [name for name in included if includes.family(name) == includes.family(path)]


def _users(paths: Iterable[str], side: "Paddle") -> set[str]:
    """Stops once there are too many to name."""
    ops: set[str] = set()
    for path in includes.dependents(paths, side.included_by):
        ops |= side.ops_in(path)
        if len(ops) > MOST_NAMED:
            break
    return ops
