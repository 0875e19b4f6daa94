"""What a button does to a change, a run or a runner: on its page, in the admin and through the API alike."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest

from dashboard.access.audit import record
from dashboard.judging import bisecting, requests
from dashboard.models import Bisection, Change, Check, Run, Runner

PERMISSION = "dashboard.rerun"
RUNNER_PERMISSION = "dashboard.change_runner"
Subject = TypeVar("Subject", Bisection, Change, Run, Runner)


@dataclass(frozen=True)
class Action(Generic[Subject]):
    label: str
    perform: Callable[[Subject, str], bool]
    """Given the subject and who asks. False when there was nothing to do."""
    done: str
    idle: str
    label_for: Callable[[Subject], str] | None = None
    """For the log, where the button's label depends on the subject."""

    def take(self, request: HttpRequest, subject: Subject) -> bool:
        """Perform it as the request's user, and log it if it did anything."""
        with transaction.atomic():
            label = self.label_for(subject) if self.label_for else self.label
            if did := self.perform(subject, request.user.get_username()):
                record(request, subject, label)
        return did

    def apply(self, request: HttpRequest, subjects: Iterable[Subject]) -> None:
        """Take it on each, and tell the user what came of it."""
        outcomes = [(str(subject), self.take(request, subject)) for subject in subjects]
        if acted := [name for name, did in outcomes if did]:
            messages.success(request, f"{_listed(acted)}: {self.done}.")
        if passed := [name for name, did in outcomes if not did]:
            messages.warning(request, f"{_listed(passed)}: {self.idle}.")


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 5 else f"{names[0]} and {len(names) - 1} more"


def _set_draining(runner: Runner, asked_by: str, *, to: bool) -> bool:
    return bool(Runner.objects.filter(pk=runner.pk, draining=not to).update(draining=to))


CHANGE_ACTIONS: Mapping[str, Action[Change]] = {
    "rerun": Action(
        "Rerun",
        requests.rerun_change,
        "queued",
        "the settings have no variant that can run",
        lambda change: "Rerun" if change.checks.exists() else "Run",
    ),
    "rerun-failed": Action(
        "Rerun failed cases", partial(requests.rerun_change, failed_only=True), "queued", "no case has failed"
    ),
    "full-tier": Action(
        "Run the full tier", requests.run_full_tier, "queued", "the settings have no variant that can run"
    ),
    "cancel": Action("Cancel", requests.cancel_change, "cancelled", "nothing is pending"),
}

RUN_ACTIONS: Mapping[str, Action[Run]] = {
    "rerun": Action("Rerun", requests.rerun, "queued", "it is in the queue already, or was uploaded"),
    "rerun-failed": Action(
        "Rerun failed cases",
        partial(requests.rerun, failed_only=True),
        "queued",
        "no case has failed, or it is in the queue already",
    ),
    "cancel": Action("Cancel", requests.cancel, "cancelled", "it is not in the queue"),
}

RUNNER_ACTIONS: Mapping[str, Action[Runner]] = {
    "drain": Action(
        "Drain",
        partial(_set_draining, to=True),
        "it finishes its runs and takes no more",
        "it drains already",
    ),
    "resume": Action("Resume", partial(_set_draining, to=False), "it takes runs again", "it does not drain"),
}

BISECTION_ACTIONS: Mapping[str, Action[Bisection]] = {
    "cancel": Action("Cancel", bisecting.cancel, "cancelled", "it has ended"),
}


@transaction.atomic
def start_bisection(request: HttpRequest, check: Check, case_id: str) -> Bisection:
    """Raises BadInput where there is nothing to search for."""
    bisection = bisecting.bisect(check, case_id, request.user.get_username())
    record(request, bisection, "Bisect")
    return bisection
