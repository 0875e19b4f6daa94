"""Line coverage reports, in lcov's format and in Cobertura's."""

import io
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from xml.parsers import expat

SIZE_LIMIT = 64 << 20

_LCOV_HITS = re.compile(
    r"\s*(\d{1,9})\s*,\s*(-?\d{1,30}(?:\.\d+)?(?:e\+?\d{1,2})?)\s*(?:,.*)?", re.ASCII | re.I
)
_LCOV_OTHER = re.compile(r"[A-Za-z]{2,4}:|#")
_DEEPEST = 32


class ReportError(Exception):
    """The message is one line, and names the line of the report where there is one."""


@dataclass
class Report:
    """`files` says of each measured line whether it ran. Its paths may be relative to one of `roots`."""

    format: str
    files: dict[str, dict[int, bool]] = field(default_factory=lambda: defaultdict(dict))
    roots: list[str] = field(default_factory=list)


def read_report(content: bytes) -> Report:
    if len(content) > SIZE_LIMIT:
        raise ReportError(f"The report is larger than {SIZE_LIMIT >> 20} MiB.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ReportError(
            f"Line {line} is not UTF-8 text. Upload lcov or Cobertura XML, uncompressed."
        ) from None
    report = _Cobertura().read(text) if re.match(r"\s*<", text) else _read_lcov(text)
    if not any(report.files.values()):
        raise ReportError("The report measures no lines.")
    return report


def _count(lines: dict[int, bool], number: str, hits: str) -> None:
    """A file comes once for each test or object file, and its line ran if it did in any."""
    lines[int(number)] = float(hits) > 0 or lines.get(int(number), False)


def _read_lcov(text: str) -> Report:
    report, lines, opened = Report("lcov"), None, 0
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        line = line.removeprefix("\ufeff")  # where reports were joined with `cat`
        tag, _, value = line.partition(":")
        match tag.upper():
            case "DA" if lines is not None and (hits := _LCOV_HITS.fullmatch(value)):
                _count(lines, hits[1], hits[2])
            case "DA":
                problem = "comes before any SF: line" if lines is None else "should read DA:LINE,HITS"
                raise ReportError(f"Line {number}: {line[:60]!r} {problem}.")
            case "SF":
                lines, opened = report.files[value.strip()], number
            case "END_OF_RECORD":
                lines = None
            case _ if line and not _LCOV_OTHER.match(line):
                raise ReportError(f"Line {number}: {line[:60]!r} is neither lcov nor Cobertura XML.")
    if lines is not None:
        raise ReportError(
            f"Line {opened}: this file's record has no end_of_record. Was the report cut short?"
        )
    return report


class _Cobertura:
    """Expat, used directly: it knows the line of each element, and fetches no DTD unless asked to."""

    def __init__(self) -> None:
        self._report = Report("cobertura")
        self._open: list[str] = []
        self._lines: dict[int, bool] = {}
        self._root: list[str] = []
        self._blank_lines = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        # A default value is repeated for each element, much as an entity is.
        self._parser.EntityDeclHandler = self._parser.AttlistDeclHandler = self._refuse_declaration

    def read(self, text: str) -> Report:
        start = text.index("<")
        self._blank_lines = text.count("\n", 0, start)
        try:
            self._parser.Parse(text[start:], True)
        except expat.ExpatError as error:
            raise self._broken(f"not well-formed XML: {expat.ErrorString(error.code)}") from None
        return self._report

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name)
        match self._open:
            case [root] if root != "coverage":
                raise self._broken(f"a Cobertura report begins with <coverage>, not <{root[:60]}>")
            case [*_, "source"]:
                self._parser.CharacterDataHandler = self._root.append
            case [*_, "class"]:
                if not attributes.get("filename"):
                    raise self._broken("<class> has no filename")
                self._lines = self._report.files[attributes["filename"].strip()]
            case [*_, "class", "lines", "line"]:
                if not (hits := _LCOV_HITS.fullmatch(f"{attributes.get('number')},{attributes.get('hits')}")):
                    raise self._broken("<line> needs whole numbers for number and hits")
                _count(self._lines, hits[1], hits[2])
            case _ if len(self._open) > _DEEPEST:
                raise self._broken("elements are nested too deeply")

    def _end(self, name: str) -> None:
        if self._open.pop() == "source":
            self._parser.CharacterDataHandler = None
            self._report.roots.append("".join(self._root).strip())
            self._root.clear()

    def _refuse_declaration(self, *_: object) -> None:
        raise self._broken("the report declares an entity or an attribute, which Opwatch does not expand")

    def _broken(self, problem: str) -> ReportError:
        return ReportError(f"Line {self._parser.CurrentLineNumber + self._blank_lines}: {problem}.")
