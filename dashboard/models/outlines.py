"""All that judging needs of a report whose ops did as they did before, stored beside it.

A change moves few of the suite's many thousand cases. Two outlines tell which ops differ, and only those are
read from the reports.
"""

import base64
import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import Self

from dashboard.models.packed_numbers import error_ratio, pack_numbers
from dashboard.models.packed_reports import LETTERS
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.verdict import was_given_up

EDITION = 1
"""Raise it when `compare` looks at more of a case. Reports with an older outline are then read whole."""
_FAILING = frozenset(status for status in Status if status.fails)


@dataclass(frozen=True)
class Outline:
    report: Report
    """Kept to the failing cases, and one for each op that shows how far it was checked."""
    places: list[int]
    """Of those, in the whole report."""
    fingerprints: Mapping[str, str]
    """By op. Where two reports have the same, only the op's failing cases can have moved."""
    case_list: str
    """The digest of all ids, sorted. The next two are in that order."""
    statuses: str
    errors: bytes

    @classmethod
    def of(cls, report: Report) -> Self:
        by_op: dict[str, dict[int, CaseResult]] = defaultdict(dict)
        for place, case in enumerate(report.cases):
            by_op[case.op][place] = case
        kept = {place for place, case in enumerate(report.cases) if case.status in _FAILING}
        places = sorted(kept.union(map(_most_telling, by_op.values())))
        in_order = sorted(report.cases, key=attrgetter("id"))
        return cls(
            replace(report, cases=tuple(report.cases[place] for place in places)),
            places,
            {op: _fingerprint(cases.values()) for op, cases in by_op.items()},
            digest_of([case.id for case in in_order]),
            "".join([LETTERS[case.status] for case in in_order]),
            pack_numbers([error_ratio(case) for case in in_order]),
        )

    def pack(self) -> bytes:
        as_text = {"report": report_json.dumps(self.report), "errors": base64.b64encode(self.errors).decode()}
        return zlib.compress(json.dumps(vars(self) | as_text | {"edition": EDITION}).encode())

    def ops_unlike(self, other: Self) -> set[str]:
        """Of those that both have."""
        return {op for op, own in self.fingerprints.items() if other.fingerprints.get(op, own) != own}

    def filled_in(self, cases: Mapping[int, CaseResult]) -> Report:
        """With these too, given by their places."""
        every = {**dict(zip(self.places, self.report.cases, strict=True)), **cases}
        return replace(self.report, cases=tuple(every[place] for place in sorted(every)))


@lru_cache(maxsize=32)
def unpack(packed: bytes) -> Outline | None:
    """None for one of another edition."""
    fields = json.loads(zlib.decompress(packed))
    if fields.pop("edition") != EDITION:
        return None
    read = {"report": report_json.loads(fields["report"]), "errors": base64.b64decode(fields["errors"])}
    return Outline(**fields | read)


def digest_of(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


def _most_telling(cases: Mapping[int, CaseResult]) -> int:
    """The first that works, or else the first that was not given up."""
    working = (place for place, case in cases.items() if case.status.works)
    tried = (place for place, case in cases.items() if not was_given_up(case))
    return next(working, next(tried, next(iter(cases))))


def _fingerprint(cases: Iterable[CaseResult]) -> str:
    return digest_of([f"{case.id} {LETTERS[case.status]} {case.digest!r} {case.sketch!r}" for case in cases])
