from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

NAME = "manifest.json"


class Table(BaseModel, frozen=True):
    columns: list[str]
    rows: int


class Manifest(BaseModel, frozen=True):
    """The tables are as `migrations` leave them, which lets a later release read them."""

    format: Literal[1] = 1
    version: str
    taken_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    mirrors: list[Annotated[str, Field(pattern=r"^[0-9a-f]+\.git$")]]
    folders: dict[Annotated[str, Field(pattern=r"^\w+$")], str] = {}
    """Of the home, each with the path that it had there."""

    @property
    def summary(self) -> dict[str, int]:
        rows = sum(table.rows for table in self.tables.values())
        return {"tables": len(self.tables), "rows": rows, "mirrors": len(self.mirrors)}
