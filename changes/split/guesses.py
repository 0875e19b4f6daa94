"""The rules that one passage may be an instance of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from changes.split.rules import REST, Template, argument_end, hole, is_hole
from changes.split.statements import Spaced, Tokens, is_name

_MOST_TOKENS = 240  # matching is quadratic
_CONTEXTS = ((0, 0), (0, 1), (1, 0), (0, 2), (2, 0), (2, 2))
"""How many unchanged tokens a rule takes in, before and after."""
_BRIDGED = (0, 4)
"""Differences this near may be one: `x` becomes `f(x)`, rather than gaining `f(` and `)`."""


class _Call(NamedTuple):
    owner: Tokens
    """What qualifies the name, such as `Tensor.` or `ops::`."""
    name: Tokens
    arguments: tuple[Tokens, ...]


def guesses(old: Tokens, new: Tokens) -> set[Template]:
    if max(len(old), len(new)) > _MOST_TOKENS:
        return set()
    if not (old and new):
        return {Template(old, new)}
    literal = (each for each in _replacements(old, new) if any(token[-1].isalnum() for token in each.old))
    return {*literal, *(each for pair in _changed_calls(old, new) for each in _rearrangements(*pair))}


def _replacements(old: Tokens, new: Tokens) -> Iterator[Template]:
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for bridged in _BRIDGED:
        spans: list[list[int]] = []
        for _, start, stop, new_start, new_stop in (each for each in opcodes if each[0] != "equal"):
            if spans and start - spans[-1][1] <= bridged:
                spans[-1][1::2] = stop, new_stop
            else:
                spans.append([start, stop, new_start, new_stop])
        for start, stop, new_start, new_stop in spans:
            for left, right in _CONTEXTS:
                before, after = old[max(start - left, 0) : start], old[stop : stop + right]
                yield Template(before + old[start:stop] + after, before + new[new_start:new_stop] + after)


def _calls(tokens: Tokens) -> Iterator[_Call]:
    for opening in (at for at, token in enumerate(tokens) if at and token == "("):
        name = opening - 1
        if tokens[name] == ">":
            name = next((at - 1 for at in range(name, 0, -1) if tokens[at] == "<"), name)
        owner = name
        while owner > 1 and tokens[owner - 1] in (".", "::") and is_name(tokens[owner - 2]):
            owner -= 2
        arguments, at = [], opening
        while at == opening or tokens[at : at + 1] == (",",):
            start, at = at + 1, argument_end(tokens, at + 1)
            arguments.append(tokens[start:at])
        if is_name(tokens[name]) and tokens[at : at + 1] == (")",) and all(arguments):
            yield _Call(tokens[owner:name], tokens[name:opening], tuple(arguments))


def _changed_calls(old: Tokens, new: Tokens) -> Iterator[tuple[_Call, _Call]]:
    """Calls of one function are paired in order, and what is left if it is one on each side."""
    before, after = list(_calls(old)), list(_calls(new))
    by_name: dict[Tokens, tuple[list[_Call], list[_Call]]] = defaultdict(lambda: ([], []))
    for side, (ours, theirs) in enumerate(((before, after), (after, before))):
        for call in ours:
            if call not in theirs:
                by_name[call.name][side].append(call)
    for gone, come in by_name.values():
        yield from zip(gone, come, strict=False)
    gone = [call for ours, theirs in by_name.values() for call in ours[len(theirs) :]]
    come = [call for ours, theirs in by_name.values() for call in theirs[len(ours) :]]
    if len(gone) == len(come) == 1:
        yield gone[0], come[0]


def _rearrangements(old: _Call, new: _Call) -> Iterator[Template]:
    for before, after in _argument_maps(old.arguments, new.arguments):
        shared = 0
        while shared + 1 < min(len(before), len(after)) and before[-shared - 1] == after[-shared - 1]:
            shared += 1
        for ours, theirs in ((old.name, new.name), (old.owner + old.name, new.owner + new.name)):
            yield _numbered(_call(ours, before), _call(theirs, after))
            yield _numbered(
                _call(ours, before[: len(before) - shared], REST),
                _call(theirs, after[: len(after) - shared], REST),
            )


def _argument_maps(
    old: Sequence[Tokens], new: Sequence[Tokens]
) -> Iterator[tuple[list[Tokens], list[Tokens]]]:
    """Arguments that are reordered, added, dropped, named or wrapped: whichever they are, or just these."""
    holes: list[Tokens] = [(hole(number),) for number in range(1, len(old) + 1)]
    free = dict(zip(holes, old, strict=True))
    after = [_with_hole(argument, free, whole=True) for argument in new]
    exact = [free.get(each, each) for each in holes], after
    after = [_with_hole(argument, free, whole=False) for argument in after]
    moved = [index for index, each in enumerate(after) if any(map(is_hole, each))]
    if moved and (len(after) != len(holes) or any(after[index] != holes[index] for index in moved)):
        yield from (exact, (holes, after), ([free.get(each, each) for each in holes], after))


def _with_hole(argument: Tokens, free: dict[Tokens, Tokens], whole: bool) -> Tokens:
    """Takes from `free` the old argument that this one is, or holds."""
    for own, old in free.items():
        for at in range(len(argument) - len(old), -1, -1):
            if argument[at : at + len(old)] == old and (argument == old or not whole):
                del free[own]
                filler = Spaced(own[0]) if isinstance(argument[at], Spaced) else own[0]
                return (*argument[:at], filler, *argument[at + len(old) :])
    return argument


def _call(name: Tokens, arguments: Sequence[Tokens], *rest: str) -> Tokens:
    listed = [token for argument in arguments for token in (",", *argument)][1:]
    return (*name, "(", *listed, *rest, ")")


def _numbered(old: Tokens, new: Tokens) -> Template:
    """From 1, without gaps."""
    holes = (token for token in old if is_hole(token) and token != REST)
    names = {token: hole(number) for number, token in enumerate(holes, 1)}
    return Template(*(tuple(type(each)(names.get(each, each)) for each in side) for side in (old, new)))
