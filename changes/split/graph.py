"""A directed graph that stays acyclic while it gains edges and its nodes merge."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence


class Graph:
    def __init__(self, size: int) -> None:
        self.before: dict[int, set[int]] = {node: set() for node in range(size)}
        self.after: dict[int, set[int]] = {node: set() for node in range(size)}

    def add(self, first: int, then: int) -> None:
        """Does nothing where the edge would close a cycle."""
        if then not in self.after[first] and first not in _reach(self.after, {then}):
            self.after[first].add(then)
            self.before[then].add(first)

    def span(self, nodes: set[int]) -> set[int]:
        """These, and all that lie on a path from one to another: the least that can merge."""
        downstream = _reach(self.after, nodes)
        return _reach(self.before, nodes, within=downstream)

    def merge(self, nodes: set[int], into: int) -> None:
        for ours, theirs in ((self.before, self.after), (self.after, self.before)):
            outside = set().union(*(ours.pop(node) for node in nodes)) - nodes
            ours[into] = outside
            for other in outside:
                theirs[other] -= nodes
                theirs[other].add(into)

    def in_order(self, ranks: Mapping[int, Sequence[int]]) -> Iterator[int]:
        """Of the nodes that may come next, always the one of the lowest rank."""
        waiting = {node: len(before) for node, before in self.before.items()}
        ready = sorted((ranks[node], node) for node, count in waiting.items() if not count)
        while ready:
            _, node = heapq.heappop(ready)
            yield node
            for other in self.after[node]:
                waiting[other] -= 1
                if not waiting[other]:
                    heapq.heappush(ready, (ranks[other], other))


def _reach(edges: Mapping[int, set[int]], start: set[int], within: Collection[int] | None = None) -> set[int]:
    reached, pending = set(start), list(start)
    while pending:
        for node in edges[pending.pop()] - reached:
            if within is None or node in within:
                reached.add(node)
                pending.append(node)
    return reached
