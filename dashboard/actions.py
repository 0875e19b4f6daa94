"""What an admin can do to a change or a run, on its page and in the admin alike."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from django.contrib import messages
from django.http import HttpRequest

from dashboard.judging import requests
from dashboard.models import Change, Run

PERMISSION = "dashboard.rerun"
Subject = TypeVar("Subject", Change, Run)


@dataclass(frozen=True)
class Action(Generic[Subject]):
    label: str
    perform: Callable[[Subject, str], bool]
    """Given the subject and who asks. False when there was nothing to do."""
    done: str
    idle: str

    def apply(self, request: HttpRequest, subjects: Iterable[Subject]) -> None:
        """Perform it as the request's user, and tell them what came of it."""
        outcomes = {str(subject): self.perform(subject, request.user.get_username()) for subject in subjects}
        if acted := [name for name, did in outcomes.items() if did]:
            messages.success(request, f"{_listed(acted)}: {self.done}.")
        if passed := [name for name, did in outcomes.items() if not did]:
            messages.warning(request, f"{_listed(passed)}: {self.idle}.")


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 5 else f"{names[0]} and {len(names) - 1} more"


CHANGE_ACTIONS: Mapping[str, Action[Change]] = {
    "rerun": Action("Rerun", requests.rerun_change, "queued", "the settings have no variant that can run"),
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
