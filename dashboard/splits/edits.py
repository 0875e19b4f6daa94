"""The edits that a person can make to a stack, as a page's form or the API sends them. Parts count from 1."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from changes.split.plans import Plan, PlanError
from dashboard.config import MOST_KEY_PARTS
from dashboard.toml_lines import longest_dotted_key

LARGEST_PLAN = 4 << 20
Number = Annotated[int, Field(ge=1, le=1_000_000)]


class Rename(BaseModel, frozen=True):
    action: Literal["rename"]
    part: Number
    title: str = Field(max_length=10_000)

    def apply(self, plan: Plan) -> Plan:
        return plan.rename(self.part - 1, self.title)

    def __str__(self) -> str:
        return f"Renamed part {self.part}"


class Join(BaseModel, frozen=True):
    """The two become one, in the place of the earlier."""

    action: Literal["join"]
    part: Number
    other: Number

    def apply(self, plan: Plan) -> Plan:
        return plan.join(self.part - 1, self.other - 1)

    def __str__(self) -> str:
        return f"Joined parts {min(self.part, self.other)} and {max(self.part, self.other)}"


class MovePart(BaseModel, frozen=True):
    action: Literal["move-part"]
    part: Number
    to: Number = Field(description="Its new number.")

    def apply(self, plan: Plan) -> Plan:
        return plan.move_part(self.part - 1, self.to - 1)

    def __str__(self) -> str:
        return f"Moved part {self.part} to place {self.to}"


class MoveFile(BaseModel, frozen=True):
    action: Literal["move-file"]
    part: Number
    path: str = Field(max_length=10_000)
    to: Number | None = Field(None, description="Without it, the file becomes a part of its own.")

    def apply(self, plan: Plan) -> Plan:
        return plan.move_file(self.path, self.part - 1, self.to and self.to - 1)

    def __str__(self) -> str:
        return f"Moved a file from part {self.part} to {f'part {self.to}' if self.to else 'a new part'}"


class UsePlan(BaseModel, frozen=True):
    action: Literal["use-plan"]
    text: str = Field(max_length=LARGEST_PLAN, description="A plan file.")

    def apply(self, plan: Plan) -> Plan:
        from changes.split.plan_file import read_plan  # loads the parsers

        try:
            if longest_dotted_key(self.text) > MOST_KEY_PARTS:
                raise PlanError("it is nested too deeply")
            return read_plan(self.text.encode(), plan)
        except PlanError as error:
            raise PlanError(f"the plan file cannot be used: {error}") from None

    def __str__(self) -> str:
        return "Applied a plan file"


class StartOver(BaseModel, frozen=True):
    """Drops all edits, and splits the change again."""

    action: Literal["start-over"]

    def __str__(self) -> str:
        return "Started over"


Edit = Annotated[Rename | Join | MovePart | MoveFile | UsePlan | StartOver, Field(discriminator="action")]
