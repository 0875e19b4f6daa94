from typing import Any

from django.db.models import BinaryField, BooleanField, Func


class ListHolds(Func):
    """Whether a JSON list holds a string. Django's `contains` for JSON does not work on SQLite."""

    arity = 2
    output_field = BooleanField()
    function = "jsonb_exists"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "EXISTS (SELECT 1 FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE value = ", **extra)


class Encoded(Func):
    """A text as its bytes. To slice a text, a database counts its characters one by one."""

    arity = 1
    output_field = BinaryField()
    template = "convert_to(%(expressions)s, 'UTF8')"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="CAST(%(expressions)s AS BLOB)", **extra)
