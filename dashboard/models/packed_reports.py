"""A report as it is stored: one zlib stream of its JSON, and an index for reading a few cases alone."""

import json
import threading
import zlib
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, Self

from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status

BLOCK = 256
"""Cases that are compressed together."""
LETTERS = dict(zip(Status, "piWECTus", strict=True))
"""Those that fail are capitals."""
MOST_KEPT_CASES = 650_000
_DAMAGED = "The stored report is damaged."

_kept: OrderedDict[bytes, Report] = OrderedDict()
_keeping = threading.Lock()


@dataclass(frozen=True)
class Index:
    about: str
    """The report without its cases, as JSON."""
    letters: str
    """The cases' statuses."""
    ops: list[tuple[str, int]]
    """Each stretch of one op's cases, with its length."""
    offsets: list[int]
    """Where each block begins in the stream, and where the last one ends."""

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(**json.loads(zlib.decompress(packed)))

    def pack(self) -> bytes:
        return zlib.compress(json.dumps(vars(self)).encode())

    def block(self, stream: bytes, number: int) -> list[dict[str, Any]]:
        cases: list[dict[str, Any]] = json.loads(_text(self._compressed(stream, number)))
        return cases

    def report(self, stream: bytes) -> Report:
        """A block at a time, so that its whole text is never in memory."""
        blocks = (self._compressed(stream, number) for number in range(len(self.offsets) - 1))
        cases = tuple(case for block in blocks for case in _cases(block))
        if len(cases) != len(self.letters):
            raise zlib.error(_DAMAGED)
        return replace(report_json.loads(self.about), cases=cases)

    def blocks_with(self, stream: bytes, ops: Collection[str]) -> dict[int, CaseResult]:
        """By their places in the report, all cases of the blocks in which these ops have any."""
        numbers, end = set[int](), 0
        for op, count in self.ops:
            end += count
            if op in ops:
                numbers.update(range((end - count) // BLOCK, (end - 1) // BLOCK + 1))
        found: dict[int, CaseResult] = {}
        for number in numbers:
            cases = _kept_cases(self._compressed(stream, number))
            if len(cases) != min(BLOCK, len(self.letters) - number * BLOCK):
                raise zlib.error(_DAMAGED)
            found.update(enumerate(cases, number * BLOCK))
        return found

    def _compressed(self, stream: bytes, number: int) -> bytes:
        return stream[self.offsets[number] : self.offsets[number + 1]]


def _text(block: bytes) -> bytes:
    return b"[%b]" % zlib.decompressobj(-zlib.MAX_WBITS).decompress(block).removeprefix(b",")


def _cases(block: bytes) -> tuple[CaseResult, ...]:
    return report_json.loads(b'{"cases":%b}' % _text(block)).cases


_kept_cases = lru_cache(maxsize=256)(_cases)


def pack(report: Report) -> tuple[bytes, Index]:
    pieces, compressor = report_json.pieces(report), zlib.compressobj()
    stream, offsets = bytearray(), []
    cases = islice(pieces, len(report.cases))
    text = next(pieces)
    while text:
        # After a full flush, the stream can be decompressed without what came before.
        stream += compressor.compress(text.encode()) + compressor.flush(zlib.Z_FULL_FLUSH)
        offsets.append(len(stream))
        text = "".join(islice(cases, BLOCK))
    stream += compressor.compress(next(pieces).encode()) + compressor.flush()
    return bytes(stream), Index(
        about=report_json.dumps(replace(report, cases=())),
        letters="".join(LETTERS[case.status] for case in report.cases),
        ops=[(op, len(list(own))) for op, own in groupby(case.op for case in report.cases)],
        offsets=offsets,
    )


def unpack(stream: bytes, index: bytes | None) -> Report:
    """The latest are kept: one change's head is the next one's baseline, and parsing takes long."""
    with _keeping:
        report = _kept.pop(stream, None)
    if report is None:
        report = Index.unpack(index).report(stream) if index else report_json.loads(zlib.decompress(stream))
    with _keeping:
        _kept[stream] = report
        while len(_kept) > 8 or sum(len(each.cases) for each in _kept.values()) > MOST_KEPT_CASES:
            _kept.popitem(last=False)
    return report
