"""Reading a few cases of a stored report, at a cost that does not grow with the others."""

import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from dashboard.insights.packing import FAILING, LETTERS, STATUSES, count_failing, places_of
from dashboard.models import Attempt, packed_reports
from dashboard.models.packed_reports import BLOCK, Index
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status


class StoredReport:
    """A case's place is its number in the report."""

    def __init__(self, attempt: Attempt | None) -> None:
        if attempt and attempt.packed_index:
            self._stream, self._index = bytes(attempt.packed_report), Index.unpack(attempt.packed_index)
        else:
            self._stream, self._index = packed_reports.pack((attempt and attempt.report) or Report())
        self._blocks: dict[int, list[dict[str, Any]]] = {}
        self._by_op: dict[str, dict[str, dict[str, Any]]] = {}

    def __len__(self) -> int:
        return len(self._index.letters)

    @cached_property
    def statuses(self) -> dict[str, Status]:
        """Reads every case."""
        return dict(zip(self.ids(), map(STATUSES.__getitem__, self._index.letters), strict=True))

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter({status: self._index.letters.count(letter) for status, letter in LETTERS.items()})

    @cached_property
    def about(self) -> Report:
        """All but its cases."""
        return report_json.loads(self._index.about)

    def digest(self, id: str) -> str:
        return (self.brief(id) or CaseResult(id, Status.SKIPPED)).digest

    def brief(self, id: str) -> CaseResult | None:
        """Only its status and its digest."""
        if (case := self._find(id)) is None:
            return None
        return CaseResult(id, Status(case["status"]), digest=case.get("digest", ""))

    def cases(self, ids: Iterable[str]) -> dict[str, CaseResult]:
        """Those that it holds."""
        held = list(filter(None, map(self._find, dict.fromkeys(ids))))
        return {case.id: case for case in report_json.loads(json.dumps({"cases": held})).cases}

    def ids(self, *, failing: bool = False) -> Iterator[str]:
        places = places_of(self._index.letters, FAILING) if failing else range(len(self))
        return (self._at(place)["id"] for place in places)

    def listed(self, status: str = "", op: str = "") -> Sequence[str]:
        """The ids of one status or op, or of all, with those that fail first."""
        letters = self._index.letters
        places: Sequence[int] = range(len(letters))
        if op:
            places = [at for own in self._stretches.get(op, ()) for at in own]
            places = [at for at in places if status in ("", STATUSES[letters[at]])]
            places.sort(key=lambda at: letters[at] not in FAILING)
        elif status:
            places = places_of(letters, LETTERS[Status(status)]) if status in set(Status) else []
        elif count_failing(letters):
            return Lazily(len(letters), self._failing_first())
        return Lazily(len(places), lambda number: self._at(places[number])["id"])

    def _at(self, place: int) -> dict[str, Any]:
        return self._block(place // BLOCK)[place % BLOCK]

    def _within(self, places: range) -> Iterator[dict[str, Any]]:
        for first in range(places.start - places.start % BLOCK, places.stop, BLOCK):
            yield from self._block(first // BLOCK)[max(0, places.start - first) : places.stop - first]

    def _block(self, number: int) -> list[dict[str, Any]]:
        if number not in self._blocks:
            self._blocks[number] = self._index.block(self._stream, number)
        return self._blocks[number]

    def _find(self, id: str) -> dict[str, Any] | None:
        if (op := id.partition("/")[0]) not in self._by_op:
            stretches = self._stretches.get(op, ())
            self._by_op[op] = {case["id"]: case for own in stretches for case in self._within(own)}
        return self._by_op[op].get(id)

    @cached_property
    def _stretches(self) -> dict[str, list[range]]:
        stretches, start = defaultdict(list), 0
        for op, count in self._index.ops:
            stretches[op].append(range(start, start := start + count))
        return dict(stretches)

    def _failing_first(self) -> Callable[[int], str]:
        failing = places_of(self._index.letters, FAILING)

        def id_at(number: int) -> str:
            if number < len(failing):
                return str(self._at(failing[number])["id"])
            number -= len(failing)
            passed_over = bisect_right(range(len(failing)), number, key=lambda nth: failing[nth] - nth)
            return str(self._at(number + passed_over)["id"])

        return id_at


class Lazily(Sequence[str]):
    """Ids that are read only for the page that shows them."""

    def __init__(self, length: int, id_at: Callable[[int], str]) -> None:
        self._numbers, self._id_at = range(length), id_at

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        numbers = self._numbers[index]
        return list(map(self._id_at, numbers)) if isinstance(index, slice) else self._id_at(numbers)
