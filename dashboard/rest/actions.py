"""The buttons that take no fields. Each is a route of its own, so that the API's page lists it."""

from collections.abc import Mapping

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from dashboard import actions, models
from dashboard.actions import Action, Subject
from dashboard.rest.auth import PersonalToken

router = Router(tags=["Actions"])


class Outcome(Schema):
    done: bool = Field(description="False when there was nothing to do.")
    detail: str


def _offer(model: type[Subject], table: Mapping[str, Action[Subject]], permission: str) -> None:
    noun = model.__name__.lower()

    def add(name: str, action: Action[Subject]) -> None:
        def take(request: HttpRequest, pk: int) -> Outcome:
            subject = get_object_or_404(model, pk=pk)
            done = action.take(request, subject)
            return Outcome(done=done, detail=f"{subject}: {action.done if done else action.idle}.")

        take.__name__ = f"{name.replace('-', '_')}_{noun}"
        router.post(
            f"{noun}s/{{int:pk}}/{name}",
            auth=PersonalToken(permission),
            response=Outcome,
            summary=action.label,
            description=f"Needs the permission `{permission}`.",
        )(take)

    for name, action in table.items():
        add(name, action)


_offer(models.Change, actions.CHANGE_ACTIONS, actions.PERMISSION)
_offer(models.Run, actions.RUN_ACTIONS, actions.PERMISSION)
_offer(models.Bisection, actions.BISECTION_ACTIONS, actions.PERMISSION)
_offer(models.Runner, actions.RUNNER_ACTIONS, actions.RUNNER_PERMISSION)
