"""The log of a server or a runner: lines or JSON objects on standard error, without secrets."""

import logging
import os
from collections.abc import Mapping
from typing import Any, Literal

from pythonjsonlogger.json import JsonFormatter

from runner.redaction import redact, secrets_in

Format = Literal["text", "json"]
Level = Literal["DEBUG", "INFO", "WARNING", "ERROR"]

# Django and Celery attach whole requests and tasks' arguments to their records.
_LEFT_OUT = ("request", "data")


class _Redacting(logging.Formatter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._secrets = secrets_in({key: value for key, value in os.environ.items() if "OPWATCH_" in key})


class _Text(_Redacting):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record), self._secrets)


class _Json(_Redacting, JsonFormatter):
    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger"}
        super().__init__(
            "%(levelname)s %(name)s %(process)d %(message)s", rename_fields=names, timestamp="time"
        )

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {
            key: value if isinstance(value, int | float | None) else redact(str(value), self._secrets)
            for key, value in log_data.items()
            if key not in _LEFT_OUT
        }


def configuration(form: Format, levels: Mapping[str, Level]) -> dict[str, Any]:
    """For `logging.config.dictConfig`. Loggers that `levels` does not name give only their warnings."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"()": _Json if form == "json" else _Text}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {name: {"handlers": [], "level": level} for name, level in levels.items()},
    }
