"""Rules that rewrite tokens. A hole in one stands for a whole argument of a call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changes.split.statements import CLOSING, OPENING, Spaced, Tokens, readable

_HOLE = "\3"
REST = f"{_HOLE}*"
"""Any further arguments, each with the comma before it."""


def hole(number: int) -> str:
    return f"{_HOLE}{number}"


def is_hole(token: str) -> bool:
    return len(token) > 1 and token[0] == _HOLE


class Template(NamedTuple):
    old: Tokens
    new: Tokens

    @property
    def fixed(self) -> list[str]:
        return [token for token in self.old if not is_hole(token)]

    @property
    def subjects(self) -> set[str]:
        """The names whose definition it follows from: the function that is called, or the new names."""
        if any(map(is_hole, self.old)):
            callee = self.new[: self.new.index("(")]
            return set(callee[: callee.index("<") if "<" in callee else None][-1:])
        return set(filter(str.isidentifier, self.new)) - set(self.old)


def spelled(tokens: Tokens) -> str:
    """Holes are `$1`, `$2` and `$*`, and a dollar sign is doubled."""
    words = []
    for before, token in zip(("(", *tokens), tokens, strict=False):
        spaced = (isinstance(token, Spaced) or before == ",") and before not in OPENING and before[0] != "\n"
        word = f"${token[1:]}" if is_hole(token) else token.replace("$", "$$")
        words.append(f", {word}" if token == REST else f" {word}" if spaced and token not in ")]" else word)
    return readable("".join(words))


class Rewriter:
    """One pass from the left. Of the rules that match, the first with the most fixed tokens applies."""

    def __init__(self, rules: Sequence[Template]) -> None:
        self._starting: dict[Tokens, list[Template]] = defaultdict(list)
        for rule in sorted(rules, key=lambda rule: -len(rule.fixed)):
            self._starting[rule.old[:1]].append(rule)

    def rewrite(self, old: Tokens, new: Tokens) -> tuple[Tokens, set[Template]]:
        """What becomes of `old`, and by which rules. `new` counts only for a line that is added."""
        if not old:
            adding = Template(old, new)
            return (new, {adding}) if adding in self._starting[()] else (old, set())
        used: set[Template] = set()
        return tuple(self._rewritten(old, used)), used

    def _rewritten(self, tokens: Tokens, used: set[Template]) -> Iterator[str]:
        at = 0
        while at < len(tokens):
            for rule in self._starting.get(tokens[at : at + 1], ()):
                if match := _match(rule.old, tokens, at):
                    at, filled = match
                    used.add(rule)
                    for token in rule.new:
                        yield from self._rewritten(filled[token], used) if token in filled else (token,)
                    break
            else:
                yield tokens[at]
                at += 1


def _match(wanted: Tokens, tokens: Tokens, at: int) -> tuple[int, dict[str, Tokens]] | None:
    """Where the match ends, and what fills each hole."""
    filled = {}
    for token in wanted:
        if is_hole(token):
            stop = argument_end(tokens, at, all_further=token == REST)
            if token != REST and stop == at:
                return None
            if token == REST and stop > at and tokens[at] != ",":
                return None
            filled[token], at = tokens[at:stop], stop
        elif tokens[at : at + 1] == (token,):
            at += 1
        else:
            return None
    return at, filled


def argument_end(tokens: Tokens, start: int, all_further: bool = False) -> int:
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in OPENING) - (tokens[at] in CLOSING)
        if depth < 0 or (not depth and tokens[at] == "," and not all_further):
            return at
    return len(tokens)
