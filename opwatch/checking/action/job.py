"""The action's step: its inputs come as variables, and its results go to the files that the runner names."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from django.conf import settings

from bot.templatetags.markdown import code
from changes.git import Git, GitError
from opcheck.core.errors import BadInput
from opcheck.core.verdict import Verdict
from opwatch.checking.action.base_settings import copy_settings
from opwatch.checking.action.events import Event
from opwatch.checking.action.workflow_commands import annotation, only_text
from opwatch.checking.command import check
from opwatch.checking.options import parser
from runner.cli import interpreter_path

if TYPE_CHECKING:
    from opwatch.checking.outcome import Outcome


def main() -> int:
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    env = dict(os.environ)
    try:
        # A new cache for each job: any that outlives one could have been written by a pull request.
        with only_text(), TemporaryDirectory(dir=env["RUNNER_TEMP"], ignore_cleanup_errors=True) as folder:
            os.environ["XDG_CACHE_HOME"] = str(Path(folder, "cache"))
            options = parser().parse_args(arguments_for(env, Path(folder, "settings")))
            outcome = check(options)
            print(outcome.log, outcome.comment, sep="\n")
    except (BadInput, GitError) as error:
        if not settings.configured:  # `code` reads them
            settings.configure(USE_I18N=False)
        _publish(env, f"**Opwatch: Not run** · {code(error, 1000)}", Verdict.NOT_RUN)
        print(annotation({"annotation_level": "failure", "title": "Opwatch: Not run", "message": error}))
        return 2
    fails = outcome.judged.fails(or_no_answer=options.fail_on_inconclusive)
    _publish(env, outcome.comment, outcome.judged.verdict)
    for each in [*headline_of(outcome, fails=fails), *outcome.annotations]:
        print(annotation(each))
    return int(fails)


def arguments_for(env: Mapping[str, str], settings_folder: Path) -> list[str]:
    """Those of `opwatch check`. Raises BadInput for what must not be run."""
    payload = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_text("utf-8"))
    event = Event.read(env["GITHUB_EVENT_NAME"], env["GITHUB_SHA"], payload)
    workspace = Path(env["GITHUB_WORKSPACE"])
    given = {
        name: env.get(f"INPUT_{name.upper()}", "") for name in ("preset", "python", "language", "sandbox")
    }
    if event.from_fork and env.get("RUNNER_ENVIRONMENT") != "github-hosted":
        if not given["sandbox"].strip():
            raise BadInput("a fork's pull request runs on a self-hosted runner only with the input `sandbox`")
        if given["python"] and Path(interpreter_path(given["python"])).is_relative_to(workspace):
            raise BadInput("`python` is also started outside the sandbox, so it cannot lie in a fork's files")

    clone = workspace / env.get("INPUT_PATH", "")
    if not (clone / ".git").exists():
        raise BadInput(f"there is no clone in {clone}: run actions/checkout first, with git installed")
    git = Git.open(clone)
    base = event.fetch_base(git)
    if config := env.get("INPUT_CONFIG"):
        given["config"] = str(copy_settings(git, base, config, settings_folder))
    return [
        base,
        event.head,
        f"--repo={clone}",
        *(f"--{name}={value}" for name, value in given.items() if value),
        *(f"--variant={name}" for name in env.get("INPUT_VARIANTS", "").replace(",", " ").split()),
        *(f"--{name}" for name in ("all", "fail-on-inconclusive") if _is_on(env, name)),
    ]


def headline_of(outcome: "Outcome", *, fails: bool) -> list[dict[str, object]]:
    """A job is only red or green, so all else that is no plain pass is said beside it."""
    judged = outcome.judged
    left_out = [name for name, verdict in judged.variants.items() if verdict == Verdict.NOT_RUN]
    if outcome.state in (Verdict.UNCHANGED, Verdict.FIXED) and not left_out:
        return []
    said = [judged.reason, judged.warning, f"Not run: {', '.join(left_out)}." * bool(left_out)]
    level = "failure" if fails else "notice" if outcome.state == Verdict.NOT_RUN else "warning"
    message = " ".join(filter(None, [*said, "See the job's summary."]))
    return [{"annotation_level": level, "title": f"Opwatch: {outcome.headline}", "message": message}]


def _is_on(env: Mapping[str, str], name: str) -> bool:
    value = env.get(f"INPUT_{name.upper().replace('-', '_')}", "").lower()
    if value not in ("true", "false"):
        raise BadInput(f"the input `{name}` is true or false, not {value!r}")
    return value == "true"


def _publish(env: Mapping[str, str], summary: str, verdict: Verdict) -> None:
    for name, content in (("GITHUB_STEP_SUMMARY", summary), ("GITHUB_OUTPUT", f"verdict={verdict}")):
        with Path(env[name]).open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(content, file=file)
