"""Running the basic cases at each step of a stack, and mending one whose steps fail."""

from dataclasses import asdict

from django.db.models import F, QuerySet

from changes.split.trials import Answer, Step
from dashboard.judging.evaluation import NoAnswer, Waiting
from dashboard.models import Attempt, Change, Check, Run
from dashboard.models.checks import TOUCHED
from dashboard.splits.basic_cases import StepJudge
from dashboard.splits.models import Proof, Split
from dashboard.splits.outcomes import StepState
from dashboard.splits.step_runs import StepRuns, obstacle, report_of
from dashboard.splits.steps import Steps
from dashboard.splits.storing import store
from dashboard.splits.ticks import ticks_on
from opcheck.core.selection import Tier
from opcheck.core.verdict import Verdict

BUILDS_A_PART = 2
"""The most that mending may take, where each step is a build."""
_OUTPUT = 20_000


def prove(search: Proof, steps: Steps, runs: list[Run]) -> str:
    """Fills in `search.found`, and says what was run. Raises Waiting and NoAnswer."""
    change, count = steps.split.change, len(steps.parts)
    search.found = {}
    check = _check_for(steps.split, builds=bool(search.asked_by))
    if report_of(check.head).import_error:
        raise NoAnswer("The whole change does not import, so no part of it can be proven.")
    judge = StepJudge(
        StepRuns(check, runs, search=search, purpose="Proving", priority=Attempt.Priority.PROVING)
    )
    if not judge.cases:
        raise NoAnswer("No basic case works at the baseline.")

    most = change.repository.config.split.most_steps
    allowed = steps.parts[:-1] if steps.split.mended else steps.parts[:-1][:most]
    outcomes = {
        part.tree: judge.outcome(steps.at(part.number), f"step {part.number} of {count}") for part in allowed
    }
    outcomes[change.head.tree] = judge.of_head()
    search.found = {tree: asdict(outcome) for tree, outcome in outcomes.items()}
    states = [outcome.state for outcome in outcomes.values()]
    if waiting := states.count(StepState.PENDING):
        raise Waiting(f"{waiting} of {count} steps {'has' if waiting == 1 else 'have'} yet to run.")

    said = f"Each step was held to {len(judge.cases):,} basic cases, on {check.variant}."
    if len(allowed) < count - 1:
        return f"{said} The settings allow only the first {most} steps to run."
    if StepState.FAILS not in states:
        return said
    spare = most - len(allowed)
    if check.setup.recipe.build:
        spare = min(spare, BUILDS_A_PART * count)
    return f"{said} {_mend(steps, judge, spare)}".strip()


def quick_checks(change: Change) -> QuerySet[Check]:
    """Those that a proof can lean on."""
    judged = change.checks.exclude(verdict__in=[Verdict.PENDING, Verdict.NOT_RUN])
    return judged.filter(tier=Tier.QUICK, keyword="").exclude(scope=TOUCHED).select_related("setup")


def _check_for(split: Split, *, builds: bool) -> Check:
    checks = [check for check in quick_checks(split.change) if builds or not check.setup.recipe.build]
    checks.sort(key=lambda check: (bool(check.scope), bool(check.setup.recipe.build)))
    reasons = {check: obstacle(check, split) for check in checks}
    if usable := [check for check in checks if not reasons[check]]:
        return usable[0]
    raise NoAnswer(next(iter(reasons.values()), "The change has no verdict from the quick tier."))


def _mend(steps: Steps, judge: StepJudge, most_steps: int) -> str:
    """Says why the stack stays as it is. Raises Waiting, also once the mended stack is stored."""
    from changes.split import proving  # loads the parsers and SciPy

    split = steps.split
    if split.mended:
        return ""
    if split.edited_by or ticks_on(split.change).exists():
        return "Parts that people have edited or ticked are not regrouped."
    if most_steps < len(steps.parts):
        return "The settings allow too few steps to regroup the parts."
    # The change's own check has run these two.
    ends = {side.run.commit.tree for side in (judge.runs.check.base, judge.runs.check.head) if side}

    def answer(step: Step) -> Answer:
        if step.tree in ends:
            return Answer(passed=True)
        outcome = judge.outcome(steps.keep(*step), "a step of another order")
        if outcome.state is StepState.PENDING:
            raise Waiting("Some steps fail, so other orders are being tried.")
        if outcome.state is StepState.UNKNOWN:
            raise NoAnswer(f"Trying another order gave no answer. {outcome.why}")
        if outcome.state is StepState.FAILS:
            return Answer(
                passed=False, output=_output(Attempt.objects.get(run=outcome.run, pk=F("run__result")))
            )
        return Answer(passed=True)

    proof = proving.prove(steps.splitter, steps.plan, answer, most_steps + len(ends))
    if len(proof.plan.parts) < 2:
        return "No order was found in which the parts work apart."
    store(split, steps.splitter, steps.splitter.build(proof.plan), mended=True, last_edit="")
    raise Waiting("The parts were regrouped.")


def _output(failed: Attempt) -> str:
    """The names and paths in it say which edits a step lacks."""
    if failed.report is None:
        return failed.log[-_OUTPUT:]
    messages = dict.fromkeys(case.message for case in failed.report.cases if case.status.fails)
    return failed.report.import_error or "\n".join(messages)[:_OUTPUT]
