"""A home that the release left, with the sample judged, opens whole. record_home.py made it."""

import html
import json
import lzma
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

from tests.opwatch.conftest import Installation
from tests.released.record_home import DATABASE, SAMPLE

CHANGES = """
    SELECT sha, change.base, change.verdict, dashboard_check.id FROM dashboard_change AS change
    JOIN dashboard_commit ON dashboard_commit.id = change.head_id
    JOIN dashboard_check ON change_id = change.id ORDER BY change.id
"""
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"


@pytest.fixture(scope="module")
def released():
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(lzma.decompress(DATABASE.read_bytes()))
        yield lambda sql: database.execute(sql).fetchall()


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    opwatch = Installation(tmp_path_factory.mktemp("released"))
    (home := opwatch.folder / "home").mkdir()
    (home / "opwatch.sqlite3").write_bytes(lzma.decompress(DATABASE.read_bytes()))
    subprocess.run(["git", "clone", "--quiet", SAMPLE, home / "sample"], check=True)
    opwatch.query(f"UPDATE dashboard_repository SET source = '{home / 'sample'}'")
    opwatch.run("migrate", "--skip-checks").check_returncode()
    return opwatch


@pytest.fixture(scope="module")
def browser(upgraded):
    browser = upgraded.serve("--no-runners", "--sample")
    yield browser
    browser.close()
    for process in upgraded.processes:
        process.terminate()
        process.communicate()


def page(browser, address, **query):
    return html.unescape(browser.get(address, params=query).raise_for_status().text)


def test_migrating_loses_and_changes_no_row(released, upgraded):
    for (table,) in released(TABLES):
        columns = {name for _, name, *_ in released(f"PRAGMA table_info({table})")}
        if table == "dashboard_repository":
            columns.remove("source")
        rows = f"SELECT {', '.join(f'[{each}]' for each in sorted(columns))} FROM {table}"
        assert set(released(rows)) <= set(upgraded.query(rows)), table


def test_its_repository_keeps_the_triage_rules_that_it_had(upgraded):
    assert upgraded.query("SELECT precise_rules_only FROM dashboard_repository") == [(False,)]


def test_its_sample_is_still_labelled_and_is_not_made_again(upgraded, browser):
    assert upgraded.query("SELECT state FROM dashboard_pullrequest GROUP BY state") == [("merged",)]
    assert "This is a sample" in page(browser, "/r/sample/pulls/")


def test_each_change_shows_its_verdict_and_the_cases_that_moved(released, browser):
    changes = released(CHANGES)
    assert {"regression", "fixed", "unchanged"} <= {verdict for _, _, verdict, _ in changes}
    listed, grid = page(browser, "/r/sample/"), page(browser, "/r/sample/grid/")
    for sha, _, verdict, check in changes:
        assert sha in listed
        assert sha in grid
        assert f'data-state="{verdict}" id="verdict"' in page(browser, f"/r/sample/changes/{sha}/")
        for move, id in released(
            f"SELECT move, min(case_id) FROM dashboard_casemove WHERE found_by_id = {check} GROUP BY move"
        ):
            shown = (page(browser, f"/checks/{check}/{move}/", page=number) for number in range(1, 9))
            assert any(id in each for each in shown)
    assert all(f">{op}<" in grid for (op,) in released("SELECT DISTINCT op FROM dashboard_opsummary"))


def test_each_report_reads_as_it_was_stored(released, browser):
    stored = released("SELECT id, run_id, packed_report FROM dashboard_attempt WHERE length(packed_report)")
    assert len(stored) > 10
    for attempt, run, packed in stored:
        cases = json.loads(zlib.decompress(packed))["cases"]
        assert browser.get(f"/attempts/{attempt}/report.json").json()["cases"] == cases
        failed = [case["id"] for case in cases if case["status"] == "wrong"][:1]
        assert all(id in page(browser, f"/runs/{run}/", status="wrong") for id in failed)


def test_a_broken_case_has_its_history_and_shows_in_compare(released, browser):
    regressions = [each for each in released(CHANGES) if each[2] == "regression"]
    blamed = "SELECT case_id FROM dashboard_casemove WHERE move = 'regressed' AND found_by_id = {}"
    found = [
        (sha, base, ids) for sha, base, _, check in regressions if (ids := released(blamed.format(check)))
    ]
    assert found
    for sha, base, ids in found:
        (id,) = min(ids)
        assert f"/changes/{sha}/" in page(browser, "/r/sample/case/", id=id, at=sha)
        assert id in page(browser, "/r/sample/compare/", base=base, head=sha, move="regressed")
        assert id.partition("/")[0] in page(browser, "/r/sample/charts/", op=id.partition("/")[0])
    for address in ("overview", "ops", "flaky", "coverage"):
        assert "sample" in page(browser, f"/r/sample/{address}/")
