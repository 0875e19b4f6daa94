"""Runs tests of one file in the peer's interpreter: a name in on each line, and a verdict out."""

import os
import runpy
import signal
import sys
import unittest


def main(path: str, seconds: str) -> None:
    verdicts = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    classes = runpy.run_path(path)
    for line in sys.stdin:
        owner, name = line.strip().split(".")
        result = unittest.TestResult()
        signal.alarm(int(seconds))  # which ends the process, and so fails a test that hangs
        unittest.TestSuite([classes[owner](name)]).run(result)
        signal.alarm(0)
        failed = result.errors or result.failures
        print("fails" if failed else "skipped" if result.skipped else "works", file=verdicts)


if __name__ == "__main__":
    main(*sys.argv[1:])
