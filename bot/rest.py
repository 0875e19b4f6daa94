"""The API's routes for what was said on a pull request."""

from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from bot import models
from dashboard.rest.paging import Page, Paging
from dashboard.rest.pulls import pull_numbered

router = Router(tags=["Pull requests"])


class BotComment(Schema):
    text: str = Field(description="Markdown.")
    posted: bool
    silence: str = Field(description="Why it is not posted, if that is on purpose.")

    @staticmethod
    def resolve_posted(conversation: models.Conversation) -> bool:
        return bool(conversation.text) and conversation.text == conversation.posted


class Remark(Schema):
    kind: str
    author: str
    body: str
    state: str
    path: str
    said_at: datetime | None


@router.get("repositories/{name}/pulls/{int:number}/comment", response=BotComment)
def get_bot_comment(request: HttpRequest, name: str, number: int) -> object:
    return get_object_or_404(models.Conversation, pull=pull_numbered(request, name, number))


@router.get("repositories/{name}/pulls/{int:number}/remarks", response=Page[Remark])
def list_remarks(request: HttpRequest, name: str, number: int, paging: Query[Paging]) -> object:
    """People's reviews and comments, oldest first."""
    remarks = models.Remark.objects.filter(conversation__pull=pull_numbered(request, name, number))
    return paging.in_order(request, remarks)
