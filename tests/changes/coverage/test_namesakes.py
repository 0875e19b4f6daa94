"""Files of a report whose paths end alike."""

import pytest

from changes.coverage.paths import locate
from changes.coverage.reports import read_report
from tests.changes.coverage.test_reports import lcov

OURS = ["lib/util.py", "lib/main.py", "third_party/own/x.c"]
MISSED, RAN = {1: 0, 2: 0}, {1: 1, 2: 1}


def located(files):
    found, unmatched = locate(read_report(lcov(files).encode()), OURS)
    return sum(found.get("lib/util.py", {}).values()), unmatched


@pytest.mark.parametrize("checkout", ["", "./", "/ci/", "C:\\ci\\", "/home/third_party/ours/"])
@pytest.mark.parametrize("folder", ["build/third_party/dep/", "vendor/", "out/_deps/z-src/", "any/name/"])
def test_another_projects_file_is_not_ours(checkout, folder):
    ours, theirs = f"{checkout}lib/util.py", f"{checkout}{folder}lib/util.py"
    assert located({ours: MISSED, theirs: RAN}) == located({theirs: RAN, ours: MISSED}) == (0, [theirs])


@pytest.mark.parametrize("theirs", ["/ci/third_party/dep/lib/util.py", "/v/site-packages/numpy/lib/util.py"])
def test_nor_is_it_where_ours_was_not_measured(theirs):
    assert located({"/ci/lib/main.py": RAN, theirs: RAN}) == (0, [theirs])


def test_the_folder_with_most_of_the_repository_is_ours():
    files = {"/a/b/lib/util.py": MISSED, "/a/b/third_party/own/x.c": RAN, "/opt/lib/util.py": RAN}
    assert located(files) == (0, ["/opt/lib/util.py"])


@pytest.mark.parametrize("copy", ["/job2/lib/util.py", "/venv/lib/python3.11/site-packages/lib/util.py"])
def test_copies_of_one_file_add_up(copy):
    assert located({"/job1/lib/util.py": {1: 1, 2: 0}, copy: {1: 0, 2: 1}}) == (2, [])
    assert located({"/job1/lib/util.py": MISSED, copy: {7: 1}}) == (0, [copy])
