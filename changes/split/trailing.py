"""Keeping tests with or after their code, where no name says which code that is."""

from collections.abc import Sequence

from changes.split.needs import Need, Why
from changes.split.pieces import Piece, fit
from changes.split.stack import Kind, Limits
from opcheck.naming import is_test


def trail_tests(parts: Sequence[Sequence[Piece]], needs: Sequence[Need], limits: Limits) -> list[list[Piece]]:
    """A test that nothing waits for, and that uses no code of its part, follows all its topic's code."""
    home = {piece: index for index, part in enumerate(parts) for piece in part}
    code = [piece for piece in home if piece.kind in (Kind.CODE, Kind.REPEATED) and not is_test(piece.path)]
    last = {piece.topic: home[piece] for piece in code}
    held = {need.first for need in needs}
    # A flag that a test sets says nothing of where the code behind it is.
    beside = (need for need in needs if need.why != Why.FLAG and home[need.first] == home[need.then])
    held |= {need.then for need in beside}

    runs = [[list(part)] for part in parts]
    for index, part in enumerate(parts):
        early = [piece for piece in part if piece.kind == Kind.CODE and last.get(piece.topic, 0) > index]
        if tests := [piece for piece in early if is_test(piece.path) and piece not in held]:
            runs[index][0] = [piece for piece in runs[index][0] if piece not in tests]
            run = runs[last[tests[0].topic]]
            if run[-1][0].kind == Kind.CODE and fit([*run[-1], *tests], limits):
                run[-1] += tests
            else:
                run.append(tests)
    return [part for run in runs for part in run if part]
