"""Notes which SQL each test sends on SQLite, so that fewer tests can send all of it to PostgreSQL."""

import re
import zlib
from collections import Counter

import pytest

CACHE_KEY = "opwatch/statements"
_SPELLINGS = (
    (re.compile(r"\d+"), "0"),  # limits, and the names of savepoints and of aliases
    (re.compile(r"(?:%s|NULL)(?:, (?:%s|NULL))*"), "%s"),
    (re.compile(r"\(%s\)(?:, \(%s\))+"), "(%s)"),
)


def shape_of(sql):
    """The same for statements that differ only in their values, and in how many of those they have."""
    for pattern, plain in _SPELLINGS:
        sql = pattern.sub(plain, sql)
    return zlib.crc32(sql.encode(errors="replace"))


def covering(sent, required):
    """`required`, and few more tests, which between them send every shape.

    `sent` gives each test's cost and shapes. The choice is the same in every process, as xdist needs.
    """
    chosen = set(required)
    left = {test: set(shapes) for test, (_, shapes) in sorted(sent.items())}
    seen = set().union(*(left[test] for test in chosen))
    while left := {test: news for test, shapes in left.items() if (news := shapes - seen)}:
        best = max(left, key=lambda test: len(left[test]) / sent[test][0])
        chosen.add(best)
        seen = left[best]
    # Later choices may send all that an early one was chosen for.
    senders = Counter(shape for test in chosen for shape in set(sent[test][1]))
    for test in sorted(chosen.difference(required), key=lambda test: (-sent[test][0], test)):
        if all(senders[shape] > 1 for shape in sent[test][1]):
            chosen.remove(test)
            senders.subtract(set(sent[test][1]))
    return chosen


class Recorder:
    """A plugin. A test that did not pass, or sent nothing from this process, leaves no record."""

    def __init__(self):
        self.current, self.sent = Counter(), {}

    def watch(self, connection, **_):
        if self.note not in connection.execute_wrappers:
            connection.execute_wrappers.insert(0, self.note)

    def note(self, execute, sql, *rest):
        self.current[sql] += 1
        return execute(sql, *rest)

    def pytest_runtest_logstart(self):
        self.current = Counter()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        report = yield
        if report.when == "call" and report.passed and (counts := Counter(dict(self.current))):
            report.statements = [counts.total(), sorted(set(map(shape_of, counts)))]
        return report

    def pytest_runtest_logreport(self, report):
        if hasattr(report, "statements"):
            self.sent[report.nodeid] = report.statements

    def pytest_sessionfinish(self, session):
        if not hasattr(session.config, "workerinput") and hasattr(session.config, "cache"):
            session.config.cache.set(CACHE_KEY, self.sent)
