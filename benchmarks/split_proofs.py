"""How many steps of tinygrad's large pull requests run, as they are split and once `--check` has mended them.

    python -m benchmarks.split_proofs CLONE REVISION PYTHON

It takes the last 15 pull requests before REVISION that change 20 files or more, at least one of them under
`tinygrad/`. PYTHON is an interpreter that can import tinygrad.
"""

import argparse
import shlex
import statistics
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from changes.git import Git, text
from changes.split.proving import prove
from changes.split.splitting import Splitter, open_change
from changes.split.stack import Limits
from changes.split.trials import Answer, Step
from opwatch.step_checks import shell_check

_ADD = "from tinygrad import Tensor; assert (Tensor([1., 2.]) + Tensor([3., 4.])).tolist() == [4, 6]"
_SEARCHED_COMMITS = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("revision")
    parser.add_argument("python", type=Path)
    parser.add_argument("--count", type=int, default=15)
    parser.add_argument("--env", default="DEV=PYTHON", help="what selects tinygrad's device")
    options = parser.parse_args()
    git = Git.open(options.clone)
    command = f"{options.env} CACHELEVEL=0 {shlex.join([str(options.python.absolute()), '-B', '-c', _ADD])}"
    unmended, mended = [], []
    with TemporaryDirectory() as cache:
        for head, base, subject in islice(_large_pulls(git, options.revision), options.count):
            with open_change(git, base, head, Limits(), Path(cache)) as splitter:
                before, after, checks = _measure(splitter, command)
            print(f"{subject[-60:]:60} {_marks(before):10} {_marks(after):10} {checks:3} checks", flush=True)
            unmended.append(before)
            mended.append(after)
    for label, stacks in (("Without --check", unmended), ("With --check", mended)):
        print(
            f"{label}: {sum(map(sum, stacks))} of {sum(map(len, stacks))} steps pass, and "
            f"{sum(map(all, stacks))} of {len(stacks)} stacks. "
            f"The median stack has {statistics.median(map(len, stacks)):g} parts."
        )


def _large_pulls(git: Git, revision: str) -> Iterator[tuple[str, str, str]]:
    log = git("log", "--first-parent", f"-{_SEARCHED_COMMITS}", "--no-renames", "--name-only",
              "--format=%x00%H %P%n%s", revision)  # fmt: skip
    for entry in text(log).split("\0")[1:]:
        shas, subject, *paths = filter(None, entry.splitlines())
        if "(#" in subject and len(paths) >= 20 and any(path.startswith("tinygrad/") for path in paths):
            head, base, *_ = shas.split()
            yield head, base, subject


def _measure(splitter: Splitter, command: str) -> tuple[list[bool], list[bool], int]:
    """Which of the built commits pass, before and after mending, and how many checks that took."""
    answers: dict[str, Answer] = {}
    with shell_check(splitter, command, 600) as check:

        def remembered(step: Step) -> Answer:
            if step.tree not in answers:
                answers[step.tree] = check(step)
            return answers[step.tree]

        proposed = splitter.propose()
        proof = prove(splitter, proposed.plan, remembered)
        outcomes = []
        for split in (proposed, splitter.build(proof.plan)):
            trees = splitter.scratch.words("rev-parse", *(f"{each}^{{tree}}" for each in split.commits))
            if trees[-1] != splitter.head.tree:
                raise SystemExit(f"the stack of {splitter.head.sha} does not add up")
            outcomes.append(
                [remembered(Step(*each)).passed for each in zip(split.commits, trees, strict=True)]
            )
    return outcomes[0], outcomes[1], proof.checks


def _marks(steps: list[bool]) -> str:
    return "".join("." if passed else "F" for passed in steps)


if __name__ == "__main__":
    main()
