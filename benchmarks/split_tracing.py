"""A fault is planted in one file of a large real change, and traced to its part through the queue.

The server, its worker and a runner are real processes, and the runs are real ones of the framework. Exits 1
unless the blamed parts hold that file.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from changes.git import Git, run_git
from opwatch.startup import set_up_django

SETTINGS = """\
ops = {op}
record = false
most_touched_ops = 0
nightly_hour = -1

[split]
files = {under_files}
most_steps = {most_steps}
"""
HISTORY = 200
"""Commits before the change, from which the splitter learns."""
PATIENCE_SECONDS = 3600


def planted(git: Git, commit: str, path: str, old: str, new: str) -> str:
    """The commit, with `new` in place of `old` in one of the files that it changes."""
    if path not in git.words("diff-tree", "--no-commit-id", "--name-only", "-r", commit):
        sys.exit(f"{commit} does not change {path}")
    content = git("show", f"{commit}:{path}")
    if content.count(old.encode()) != 1:
        sys.exit(f"{path} must hold {old!r} once")
    content = content.replace(old.encode(), new.encode())
    subject = git("log", "-1", "--format=%s", commit)
    stream = (
        b"commit refs/planted\ncommitter Planted <planted@example.com> now\n"
        b'data %d\n%s\nfrom %s^\nM 040000 %s ""\nM 644 inline %s\ndata %d\n%s\n'
    )
    [tree] = git.words("rev-parse", f"{commit}^{{tree}}")
    fields = (len(subject), subject, commit.encode(), tree.encode(), path.encode(), len(content), content)
    git("fast-import", "--quiet", "--date-format=now", stdin=stream % fields)
    return git.words("rev-parse", "refs/planted")[0]


def trace(folder: Path, options: argparse.Namespace) -> bool:
    from django.core.management import call_command

    from dashboard.models import Attempt, Change, Run
    from dashboard.splits.models import Proof, Trace
    from dashboard.splits.outcomes import culprits_of
    from opwatch.embedded import embedded
    from opwatch.management.base import migrate

    source = Git.open(options.clone)
    commit = source.resolve(options.commit) or sys.exit(f"no such commit: {options.commit}")
    run_git("init", "--quiet", "--bare", "--initial-branch=main", str(folder / "clone"))
    git = Git(folder / "clone")
    wanted = (source.directory.as_uri(), f"{commit}:refs/change")
    git("fetch", "--quiet", "--no-tags", f"--depth={HISTORY}", *wanted, online=True)
    head = planted(git, commit, options.path, options.old, options.new)
    git("update-ref", "refs/heads/main", f"{commit}^")
    (folder / "opwatch.toml").write_text(SETTINGS.format(**vars(options)))

    migrate()
    call_command("ingest", str(git.directory), "--config", str(folder / "opwatch.toml"))
    with embedded() as stack:
        stack.start_runners(["cpu"], options.python)
        git("update-ref", "refs/heads/main", head)
        call_command("ingest", str(git.directory))
        change, deadline = Change.objects.get(head__sha=head), time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and (
            change.verdict == "pending"
            or (change.verdict == "regression" and not Trace.objects.exists())
            or any(kind.objects.filter(state="pending").exists() for kind in (Proof, Trace))
        ):
            stack.keep_running()
            time.sleep(1)
            change.refresh_from_db()

    print(f"{change.title}: {change.file_count} files, {change.split.parts.count()} parts, {change.verdict}")
    for purpose in ("Halving", "Proving"):
        runs = Run.objects.filter(pk__in=Attempt.objects.filter(reason__startswith=purpose).values("run"))
        steps, repeats = (runs.filter(confirming=each).count() for each in (False, True))
        print(f"{purpose}: {steps} runs of steps and {repeats} of repeats")
    for search in (*Trace.objects.all(), *Proof.objects.all()):
        print(f"{search}: {search.state}, resting on {search.runs.count()} runs. {search.reason}")
    culprits = culprits_of(change)
    for culprit in culprits:
        print(f"Parts {culprit.first.number} to {culprit.last.number} of {culprit.total} break {culprit.ops}")
    return bool(culprits) and all(
        any(file["path"] == options.path for part in culprit.parts for file in part.files)
        for culprit in culprits
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commit", help="a change of one commit, as a squashed pull request is")
    parser.add_argument("path", help="one of its files")
    parser.add_argument("old", help="text that the file holds once")
    parser.add_argument("new", help="the fault, in its place")
    parser.add_argument("--op", action="append", required=True, help="run only this op; may be repeated")
    parser.add_argument("--python", help="the interpreter in which the framework runs")
    parser.add_argument(
        "--most-steps", type=int, default=0, help="prove and mend the stack too, within these"
    )
    parser.add_argument("--under-files", type=int, default=20, help="a part has fewer files than this")
    parser.add_argument("--keep", type=Path, help="an empty folder in which to leave the home and the clone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        os.environ["OPWATCH_HOME"] = str(folder / "home")
        set_up_django(with_home=True)
        sys.exit(not trace(folder, options))


if __name__ == "__main__":
    main()
