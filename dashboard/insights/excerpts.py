"""Reading a few cases of a stored report. Checking all of them anew would take ten times as long."""

import json
import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from dashboard.models import Attempt
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status


class StoredReport:
    def __init__(self, attempt: Attempt | None) -> None:
        packed = attempt.packed_report if attempt else b""
        self._document: dict[str, Any] = json.loads(zlib.decompress(packed)) if packed else {"cases": []}
        self._cases = {case["id"]: case for case in self._document["cases"]}

    def __len__(self) -> int:
        return len(self._cases)

    @cached_property
    def statuses(self) -> dict[str, Status]:
        known = {status.value: status for status in Status}
        return {id: known[case["status"]] for id, case in self._cases.items()}

    @cached_property
    def about(self) -> Report:
        """All but its cases."""
        return self._with([])

    def digest(self, id: str) -> str:
        return str(self._cases[id].get("digest", ""))

    def cases(self, ids: Iterable[str]) -> dict[str, CaseResult]:
        """Those that it holds."""
        report = self._with([self._cases[id] for id in dict.fromkeys(ids) if id in self._cases])
        return {case.id: case for case in report.cases}

    def _with(self, cases: list[Any]) -> Report:
        return report_json.loads(json.dumps(self._document | {"cases": cases}))
