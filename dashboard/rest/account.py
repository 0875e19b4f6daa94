from django.http import HttpRequest
from ninja import Router, Schema

router = Router(tags=["Account"])


class Account(Schema):
    username: str | None
    permissions: list[str]


@router.get("me", response=Account)
def get_account(request: HttpRequest) -> object:
    """Whom the token or the session stands for. With neither, the name is null."""
    user = request.user
    return Account(username=user.get_username() or None, permissions=sorted(user.get_all_permissions()))
