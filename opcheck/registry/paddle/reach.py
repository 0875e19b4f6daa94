"""The ops that edits of Paddle's files touch."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from opcheck.registry import edits, names
from opcheck.registry.cells import Cell
from opcheck.registry.definitions import (
    Code,
    Definition,
    Users,
    read_native,
    read_native_users,
    read_python_users,
)
from opcheck.registry.edits import MOST_NAMED
from opcheck.registry.inventory import INERT, TESTS, Reach
from opcheck.registry.paddle import includes, tests
from opcheck.registry.paddle.ops import Ops, full_name
from opcheck.registry.python import squash

if TYPE_CHECKING:
    from opcheck.registry.paddle.inventory import Paddle

__all__ = ["MOST_NAMED", "by_definitions", "only_registrations", "reach", "reaches"]

Pieces = dict[Hashable, Any]
"""The parts of a file, each by something that changes when it does."""

_CPP = ("source", "shapes", "native")
_IN_PIECES = ("yaml", "op_list", "shapes", "python", "test")


def reach(path: str, before: "Paddle", after: "Paddle") -> Reach:
    return next(reaches([path], before, after))


def reaches(paths: Collection[str], before: "Paddle", after: "Paddle") -> Iterator[Reach]:
    """One for each path. They are read together, since what only moves from one to another names no op."""
    kinds = {path: after.kind_of(path) for path in paths}
    sides = {
        path: (_pieces(kind, path, before), _pieces(kind, path, after))
        for path, kind in kinds.items()
        if kind and kind in _IN_PIECES
    }
    moved = edits.moved((old, new) for old, new in sides.values() if old is not None and new is not None)
    found = {}
    for path, kind in kinds.items():
        if kind == "source":
            found[path] = _of_source(path, before, after)
        elif kind and kind in _IN_PIECES:
            found[path] = _of_pieces(kind, path, sides[path], moved, before, after)
        else:
            inert = INERT.search(path) or TESTS.search(path) or path.startswith("tools/")
            found[path] = Reach(shared=not inert)
    shared = [path for path, kind in kinds.items() if kind in _CPP and found[path].shared]
    for path, ops in by_definitions(shared, before, after):
        known = found[path].ops  # such as all sixty ops of the activations' file
        found[path] = Reach((ops & known or known) if len(known) > MOST_NAMED else known | ops, shared=True)
    return iter(found.values())


def _of_pieces(
    kind: str,
    path: str,
    sides: tuple[Pieces | None, Pieces | None],
    moved: set[Hashable],
    before: "Paddle",
    after: "Paddle",
) -> Reach:
    old, new = sides
    if old is None or new is None:
        return Reach(shared=kind != "test")
    differing = old.keys() ^ new.keys()
    edited = [(after, new[key]) if key in new else (before, old[key]) for key in differing - moved]
    if kind == "test" and old and not any(case.name for _, case in edited):
        edited = [(after, case) for case in _cases_using([case for _, case in edited], path, new, after)]
    found = [set(_ops_of(kind, path, piece, side)) for side, piece in edited]
    named = [ops for ops in found if 0 < len(ops) <= MOST_NAMED]
    return Reach(frozenset[str]().union(*named), shared=kind != "test" and len(named) < len(differing))


def _cases_using(support: list[tests.Case], path: str, pieces: Pieces, side: "Paddle") -> list[tests.Case]:
    """Those of a file that may use some reference functions or constants."""
    cases = [case for case in pieces.values() if case.name] if support else []
    if len({op for case in cases for op in tests.subjects(path, case, side.ops, side.apis)}) <= 1:
        return cases
    users: Users = side.blobs.learn(read_python_users, {path: side.files["test"][path]}).get(path, {})
    using = more = {each.defines for each in support}
    while more := {user.partition(".")[0] for name in more for user in users.get(name, ())} - using:
        using |= more
    return [case for case in cases if case.name.partition("(")[0] in using]


def _pieces(kind: str, path: str, side: "Paddle") -> Pieces | None:
    """None if the clone lacks the file."""
    if path not in side.files[kind]:
        return {}
    if (pieces := side.read(kind, [path]).get(path)) is None:
        return None
    if kind == "test":  # `class TestCase1(TestOp)` reads the same in the files of many ops
        return {(case.digest, case.declared): case for case in pieces}
    # An entry means something else in another list, but not in the same list in another folder.
    listing = path.rpartition("/")[2] if kind in ("yaml", "op_list") else ""
    return {(listing, getattr(piece, "digest", piece)): piece for piece in pieces}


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
            return set(piece.own_ops(side.ops))
    return tests.subjects(path, piece, side.ops, side.apis)


def by_definitions(
    paths: Collection[str], before: "Paddle", after: "Paddle"
) -> Iterator[tuple[str, frozenset[str]]]:
    """Shared C++ holds much that is one op's: `add_grad`, `ExpFunctor`, `ConcatOpInferSymbolicShape`."""
    if not paths:
        return
    now = _blobs(paths, after)
    was, read = before.blobs.learn(read_native, _blobs(paths, before)), after.blobs.learn(read_native, now)
    sides = {path: (_definitions(was.get(path)), _definitions(read.get(path))) for path in paths}
    moved = edits.moved(sides.values())
    spellings = after.blobs.derive(_spellings, after.ops)

    for path, (old, new) in sides.items():
        if edited := {(new.get(key) or old[key]).name for key in (old.keys() ^ new.keys()) - moved}:
            owners = _owners([*old.values(), *new.values()], spellings)
            ops = {owners[name] for name in edited & owners.keys()}
            if owners and new and (helpers := edited - owners.keys()):
                read_users: Users = after.blobs.learn(read_native_users, {path: now[path]}).get(path, {})
                users = partial(_users_of_helper, read_users, owners)
                ops.update(*(edits.ops_using(name, owners.get, users) for name in helpers))
            yield path, frozenset(ops)


def _definitions(code: Code | None) -> dict[Hashable, Definition]:
    return {(each.name, each.digest): each for each in code.definitions} if code else {}


def _owners(definitions: Iterable[Definition], spellings: Mapping[str, str]) -> dict[str, str]:
    """`Split` and `FeedForward` are no op's. A name needs a role such as `grad`, or tensors beside it."""
    owners = {}
    for each in definitions:
        if found := names.match(each.name, spellings):
            roles = found.roles - {"forward", "backward", "function"} if found.common else found.roles
            if roles or each.computes:
                owners[each.name] = found.op
    return owners


def _users_of_helper(users: Users, owners: Mapping[str, str], name: str) -> list[str]:
    return [] if name in owners else users.get(name, [])


def _blobs(paths: Collection[str], side: "Paddle") -> dict[str, str]:
    return {path: side.files[kind][path] for kind in _CPP for path in paths if path in side.files[kind]}


def _spellings(ops: Ops) -> dict[str, str]:
    known = (*ops.older_names.items(), *ops.names.items())
    return {squash(name): op for name, op in known if "_grad" not in name}


def _of_source(path: str, before: "Paddle", after: "Paddle") -> Reach:
    side = after if path in after.sources else before
    if own := before.ops_in(path) | after.ops_in(path):
        if only := only_registrations(path, before, after):
            return Reach(frozenset(only))
        # Other kernels call this one through its header.
        return Reach(frozenset(own), shared=len(own | _users(_headers(path, side), side)) > MOST_NAMED)
    roots = [path, *_headers(path, side)]
    users = _users(roots, side)
    if 0 < len(users) <= MOST_NAMED:
        return Reach(frozenset(users))
    direct = (each for root in roots for each in side.included_by.get(root, ()))
    namesakes = (side.ops_in(each) for each in direct if includes.family(each) == includes.family(path))
    return Reach(frozenset[str]().union(*namesakes), shared=True)


def only_registrations(path: str, before: "Paddle", after: "Paddle") -> set[str]:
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
