"""`/opwatch rerun [failed | OP] [BACKEND]` runs the head again, or only those cases."""

from bot.commands.command import Call, Command, Outcome
from dashboard.config import built_in_ops
from dashboard.judging.requests import rerun_change
from dashboard.models import OpSummary


def perform(call: Call) -> Outcome:
    if (change := call.change) is None:
        return Outcome.NOTHING_TO_DO
    recipes = change.repository.recipes
    places = {*recipes, *(recipe.backend for recipe in recipes.values())}
    backends = [word for word in call.arguments if word in places]
    cases = [word for word in call.arguments if word not in places]
    reported = OpSummary.objects.filter(run__checks__change=change).values_list("op", flat=True)
    known = {op.lower(): op for op in (*reported, *built_in_ops(), "failed")}  # as the command was read
    if len(backends) > 1 or len(cases) > 1 or not known.keys() >= set(cases):
        return Outcome.TYPO
    if change.needs_sandbox and not change.given_to_runners:
        return Outcome.NOT_APPROVED
    failed_only = cases == ["failed"]
    op = "" if failed_only else "".join(known[word] for word in cases)
    queued = rerun_change(change, call.asker, failed_only=failed_only, op=op, backend="".join(backends))
    return Outcome.DONE if queued else Outcome.NOTHING_TO_DO


COMMAND = Command(perform, most_arguments=2)
