"""Keeping tests with or after the code that they test."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from changes.split.dependencies import Need, Why
from changes.split.names import words
from changes.split.packing import Batch
from changes.split.paths import stem
from changes.split.pieces import Piece, fit
from changes.split.stack import Kind, Limits
from opcheck.naming import is_test


def tests_last(parts: Sequence[Batch], needs: Sequence[Need], limits: Limits) -> list[Batch]:
    """A test that is too early joins the last part that it needs, or else follows it."""
    due = _due(parts, needs)
    late: dict[int, list[Batch]] = defaultdict(list)
    placed: list[Batch] = []
    for index, part in enumerate(parts):
        for other in sorted({due[piece] for piece in part} - {index}):
            late[other].append([piece for piece in part if due[piece] == other])
        if staying := [piece for piece in part if due[piece] == index]:
            placed.append(staying)
        for tests in late[index]:
            last = placed[-1] if placed else []
            if (
                last
                and last[0].kind == tests[0].kind == Kind.CODE
                and last[0].topic == tests[0].topic
                and fit(last + tests, limits)
            ):
                last += tests
            else:
                placed.append(tests)
    return placed


def _due(parts: Sequence[Batch], needs: Sequence[Need]) -> dict[Piece, int]:
    """For each piece, the first part that it may be in."""
    due = {piece: index for index, part in enumerate(parts) for piece in part}
    # A repeated edit is not taken apart: it waits as a whole, if it is made in tests alone.
    repeated = [
        part for part in parts if all(each.kind == Kind.REPEATED and is_test(each.path) for each in part)
    ]
    tests = [*(piece for piece in due if piece.kind == Kind.CODE and is_test(piece.path)), *chain(*repeated)]
    movable = set(tests)
    wanted = defaultdict(list)
    for need in needs:
        wanted[need.then].append(need)
    code = {piece: words([piece.path]) for piece in due if not is_test(piece.path)}
    # A test that only stops using something goes no later than that.
    leading = {need.first for need in needs if need.why.binds and need.then not in movable}
    for test in tests:
        named = [need for need in wanted[test] if need.first in code]
        if test in leading and not any(need.why.binds for need in named):
            continue
        tested = [need.first for need in named]
        if all(need.why == Why.FLAG for need in named):  # a flag is seldom defined beside its code
            tested += _tested(test, code)
        due[test] = max(due[piece] for piece in (test, *tested))
    for _ in tests:  # as often as it could take
        moved = [
            need
            for test in tests
            for need in wanted[test]
            if need.first not in code and due[need.first] > due[test]
        ]
        if not moved:
            break
        for need in moved:
            due[need.then] = max(due[need.then], due[need.first])
    for part in repeated:
        due |= dict.fromkeys(part, max(due[piece] for piece in part))
    return due


def _tested(test: Piece, code: Mapping[Piece, frozenset[str]]) -> list[Piece]:
    """Going by the words of its name. Other topics count only where none of its own has such a word."""
    own = words([stem(test.path)])
    shared = {piece: len(own & path) for piece, path in code.items() if not own.isdisjoint(path)}
    shared = {piece: count for piece, count in shared.items() if piece.topic == test.topic} or shared
    most = max(shared.values(), default=0)
    return [piece for piece in shared if shared[piece] == most] or [
        piece for piece in code if piece.topic == test.topic and piece.kind in (Kind.CODE, Kind.REPEATED)
    ]
