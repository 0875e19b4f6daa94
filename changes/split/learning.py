"""The few rules that explain most of what some files change."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from changes.split.passages import Passage
from changes.split.rules import Rewriter, Template, is_hole
from changes.split.statements import Tokens

_FEWEST_FILES = 3
_MOST_RULES = 40
_MOST_TRIALS = 1000
_EXACT = 2
"""What a passage counts that a rule gets wholly right, or spoils. One that it brings nearer counts 1."""

Pair = tuple[Tokens, Tokens]


def learn(files: Mapping[str, Sequence[Passage]]) -> list[Template]:
    """The most useful first. Each is tried on every passage that it could match."""
    lesson = _Lesson(files)
    queue = sorted((-lesson.hope(rule), _plainness(rule), rule) for rule in lesson.sources)
    trials = 0
    while queue and len(lesson.rules) < _MOST_RULES and trials < _MOST_TRIALS:
        _, plainness, rule = heapq.heappop(queue)
        if not (gain := lesson.hope(rule)):
            continue
        if not queue or (-gain, plainness) <= queue[0][:2]:
            trials += 1
            if (gain := min(gain, lesson.gain(rule))) <= 0:
                continue
        if not queue or (-gain, plainness) <= queue[0][:2]:
            lesson.adopt(rule)
        else:
            heapq.heappush(queue, (-gain, plainness, rule))
    return lesson.rules


def _plainness(rule: Template) -> tuple[int, int, int]:
    """Of rules that do as well: one about a call, which names the function in full, or else the shortest."""
    size = len(rule.old) + len(rule.new)
    if holes := sum(map(is_hole, rule.old)):
        return 0, holes, -size
    return 1, 0, size


class _Lesson:
    def __init__(self, files: Mapping[str, Sequence[Passage]]) -> None:
        self.rules: list[Template] = []
        self._fewest = min(_FEWEST_FILES, len(files))
        self._places: dict[Pair, list[str]] = defaultdict(list)
        self.sources: dict[Template, list[Pair]] = defaultdict(list)
        self._holders: dict[str, set[Pair]] = defaultdict(set)
        for path, passages in files.items():
            for passage in passages:
                self._note(path, passage)
        self.sources = {rule: pairs for rule, pairs in self.sources.items() if self._widespread(pairs)}
        self._distances: dict[Pair, int] = {}

    def _note(self, path: str, passage: Passage) -> None:
        if not (pair := passage.tokens):
            return
        if pair not in self._places:
            for rule in passage.guesses:
                self.sources[rule].append(pair)
            for token in pair[0]:
                self._holders[token].add(pair)
        self._places[pair].append(path)

    def _widespread(self, pairs: Sequence[Pair]) -> bool:
        return len({path for pair in pairs for path in self._places[pair]}) >= self._fewest

    def hope(self, rule: Template) -> int:
        """Its gain if it did right by all that suggest it, and harmed nothing."""
        if rule.old and any(rule.old == each.old for each in self.rules):
            return 0
        unexplained = [pair for pair in self.sources[rule] if self._distances.get(pair) != 0]
        return _EXACT * sum(len(self._places[pair]) for pair in unexplained) * self._widespread(unexplained)

    def gain(self, rule: Template) -> int:
        gain, better = 0, []
        for pair, distance in self._with(rule).items():
            if pair not in self._distances:
                self._distances[pair] = _distance(*pair)
            if distance < self._distances[pair]:
                better.append(pair)
                gain += len(self._places[pair]) * (1 if distance else _EXACT)
            elif distance > self._distances[pair]:
                gain -= len(self._places[pair]) * (1 if self._distances[pair] else _EXACT)
        return gain * self._widespread(better)

    def adopt(self, rule: Template) -> None:
        self._distances |= self._with(rule)
        self.rules.append(rule)

    def _with(self, rule: Template) -> dict[Pair, int]:
        """How far each passage that it matches would be from its new text."""
        holders = sorted((self._holders[token] for token in rule.fixed), key=len) or [{*self.sources[rule]}]
        rewriter = Rewriter([*self.rules, rule])
        results = ((pair, *rewriter.rewrite(*pair)) for pair in set.intersection(*holders))
        return {pair: _distance(tokens, pair[1]) for pair, tokens, used in results if rule in used}


def _distance(ours: Tokens, theirs: Tokens) -> int:
    """In neighbouring tokens, so that order counts. 0 only where they are the same."""
    if ours == theirs:
        return 0
    counts = Counter(pairwise(("", *ours, "")))
    counts.subtract(pairwise(("", *theirs, "")))
    return 1 + sum(map(abs, counts.values()))
