"""What the API's schemas are built from."""

from typing import Annotated, Any

from django.db.models import TextChoices
from ninja import Field, Schema
from pydantic import StringConstraints

Typed = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]


def at(path: str, default: object = None, description: str | None = None) -> Any:
    """A field that is read from a dotted path, and is `default` where the path ends early."""
    return Field(default, validation_alias=path, description=description)


def one_of(choices: type[TextChoices]) -> Any:
    """For a `str`. The enum itself would be published under its bare name, and several are called State."""
    return Field(json_schema_extra={"enum": list(choices.values)})


class Linked(Schema):
    url: str = at("get_absolute_url", "", "The path of its page.")
