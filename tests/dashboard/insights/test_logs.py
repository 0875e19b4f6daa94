import pytest

from dashboard.insights.repro import log_about

MINE, OTHER = "sum/forward/float32/basic", "sum/forward/float32/basic-2"


def traceback_of(case):
    return f'{case}:\n  File "ops.py", line 1, in f\n    g()\nValueError: in {case}\n'


@pytest.mark.parametrize(
    ("log", "shown"),
    [
        (f"Built\n{traceback_of(MINE)}{traceback_of(OTHER)}Done\n", traceback_of(MINE)),
        (f"Built\n{traceback_of(OTHER)}Done\n", "Built\nDone\n"),
        (traceback_of(OTHER).rstrip(), ""),
        ("/src/ops.cc:\n  a warning\n", "/src/ops.cc:\n  a warning\n"),
    ],
)
def test_a_case_is_not_shown_the_traceback_of_another(log, shown):
    assert log_about(MINE, log, 40) == shown.rstrip()
