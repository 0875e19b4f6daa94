"""What a reader needs to see a failure for themselves."""

import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from dashboard.models import Check, Recording
from opcheck.core.errors import BadInput
from opcheck.core.report import CaseResult
from opcheck.core.selection import Tier, is_api
from runner.protocol import Recipe

_TRACEBACK = re.compile(r"^(?P<case>[\w.-]+/\S+):\n(?: .*\n)*.*\n?", re.MULTILINE)
"""As the harness logs a case that raised: its id, indented frames, and the exception."""

_FINDING_THE_CHECKOUT = """\
# Usage: python repro.py [CHECKOUT]. The framework's checkout is by default the current folder.
import os, sys
checkout = os.path.abspath(sys.argv[1] if sys.argv[1:] else ".")
sys.path.insert(0, os.path.join(checkout, {folder!r}))

def with_a_hint(kind, error, traceback):
    sys.__excepthook__(kind, error, traceback)
    if kind is ModuleNotFoundError:
        print("Is", checkout, "the framework's checkout? Name it: python repro.py CHECKOUT", file=sys.stderr)

sys.excepthook = with_a_hint

"""


def command_for(check: Check, case_id: str, reported_target: str, tier: str = "") -> str:
    """`tier` is the case's, where that is not the check's."""
    recipe, tier = check.setup.recipe, tier or check.tier
    # No script can hold the tensors of those tiers.
    command = ["run", "--tier", tier, "-k"] if Tier(tier).in_slabs else ["repro"]
    target = recipe.target or (recipe.upload and reported_target) or "ADAPTER.py"
    words = ["opcheck", *command, case_id, "--target", target]
    if recipe.ops_file:
        words += ["--ops", "OPS.py"]
    if is_api(case_id.partition("/")[0]):
        words += ["--calls", "calls.jsonl"]
    if recipe.backend != "cpu":
        words += ["--device", recipe.backend]
    if recipe.mode != "eager":
        words += ["--mode", recipe.mode]
    if _runs_from_source(recipe):
        words += ["--path", recipe.import_from]
    return shlex.join(words)


def script_command(check: Check) -> str:
    return "python repro.py" + " CHECKOUT" * _runs_from_source(check.setup.recipe)


def script_for(check: Check, result: CaseResult) -> str:
    """The case as it was run: shrinking it takes the framework. Raises BadInput if the suite lacks it."""
    from opcheck import suite  # these load NumPy
    from opcheck.core import bound
    from opcheck.core.expectation import Finding
    from opcheck.recorded.cases import RecordedCase
    from opcheck.recorded.script import script as recorded_script
    from opcheck.running.launch import Launch
    from opcheck.running.repro.script import script

    recipe, off = check.setup.recipe, result.mismatch
    recording = Recording.used_by(check.setup) if is_api(result.op) else None
    try:
        case = suite.find_recorded(result.id, recording.calls) if recording else suite.find(result.id)
    except BadInput:
        if not recipe.ops_file:
            raise
        command = command_for(check, result.id, "")
        raise BadInput(f"The server never runs the repository's op file. For a script: {command}") from None
    finding = Finding(result.status, result.message)
    if off:
        finding = bound.finding_of(result.status, off, "its elements")
    with TemporaryDirectory() as folder:
        adapter = Path(folder, "adapter.py")
        adapter.write_text(recipe.adapter, encoding="utf-8")
        # The settings' environment stays out: it may hold a secret, and readers cannot see the settings.
        launch = Launch(recipe.target or str(adapter), "", recipe.backend, recipe.mode)
        if isinstance(case, RecordedCase):
            text = recorded_script(launch, case, finding)
        else:
            text = script(launch, case, finding)
    if _runs_from_source(recipe):
        return _FINDING_THE_CHECKOUT.format(folder=recipe.import_from) + text
    return text


def _runs_from_source(recipe: Recipe) -> bool:
    return not (recipe.wheel or recipe.build or recipe.upload)


def log_tail(text: str, count: int) -> str:
    return "\n".join(line[:500] for line in text.splitlines()[-count:])


def log_about(case_id: str, text: str, count: int) -> str:
    """The case's own traceback, or else the end of the log without those of other cases."""
    own = [found[0] for found in _TRACEBACK.finditer(text) if found["case"] == case_id]
    return log_tail(own[-1] if own else _TRACEBACK.sub("", text), count)
