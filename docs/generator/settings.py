"""A repository's settings, and the variables of the server and of a runner."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from dashboard.config import Config, PartLimits, Variant
from dashboard.triage_config import Triage
from docs.generator.markdown import code, docstring, field_docstrings, table
from opwatch.environ import Environ
from runner.settings import RunnerSettings

TABLES: dict[str, type[BaseModel]] = {"variants.NAME": Variant, "split": PartLimits, "triage": Triage}


def blocks() -> Iterator[str]:
    yield "# Settings"
    yield "## A repository"
    yield "These are TOML, laid over the preset. [Repositories](../repositories.md#settings) has an example."
    yield _fields(Config)
    for title, model in TABLES.items():
        yield from (f"### `[{title}]`", docstring(model), _fields(model))
    yield from ("## The server's variables", _fields(Environ))
    yield from ("## A runner's variables", _fields(RunnerSettings))


def _fields(model: type[BaseModel]) -> str:
    meanings, prefix = field_docstrings(model), model.model_config.get("env_prefix")
    rows = []
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            continue  # a table, which has its own section
        if name not in meanings:
            raise ValueError(f"{model.__name__}.{name} needs a docstring, which the reference shows")
        typed = field.validation_alias or (f"{prefix}{name}".upper() if prefix else name)
        rows.append((code(typed), _default(field), meanings[name]))
    return table(("Name", "Default", "Meaning"), rows)


def _default(field: FieldInfo) -> str:
    value = field.default
    if field.is_required() or isinstance(value, SecretStr) or value in (None, "", [], {}, sys.executable):
        return ""
    return code(value if isinstance(value, str | Path) else json.dumps(value))
