"""Every route of the URLconf, filled in from the stage. One that cannot be filled in fails the tests."""

import re
from dataclasses import dataclass
from urllib.parse import quote, urlencode
from uuid import UUID

from django.contrib import admin
from django.urls import URLResolver, get_resolver

from tests.dashboard.world import SUM
from tests.site.hostile import CANARY
from tests.site.stage import PRIVATE

_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# The admin's two routes that are regular expressions.
_PATTERNS = {"app_list": "admin/dashboard/", None: "admin/no-such-page"}


@dataclass(frozen=True)
class Route:
    pattern: str
    name: str | None
    model: type | None
    """That of an admin's page."""

    @property
    def in_admin(self):
        return self.pattern.startswith("admin/")

    @property
    def in_api(self):
        return self.pattern.startswith("api/")

    @property
    def names_something(self):
        """Of a repository: a runner is everyone's."""
        return bool(_PARAMETER.search(self.pattern))

    def url(self, stage, **given):
        if "(?P<" in self.pattern:
            return f"/{_PATTERNS[self.name]}"
        path = _PARAMETER.sub(lambda at: quote(str(given.get(at[1]) or self._value(stage, at))), self.pattern)
        return f"/{path}?{urlencode(self._query(stage))}".removesuffix("?")

    def _value(self, stage, at):
        before = self.pattern[: at.start()].rstrip("/").rpartition("/")[2]
        match at[1]:
            case "pk":
                return stage.rows[before].pk
            case "object_id" | "id" if self.model:
                row = self.model.objects.order_by("pk").first()
                assert row, f"the stage has no {self.model.__name__}"
                return row.pk
            case "number":
                return stage.proposed.pull_request.number if before in ("pull", "pulls") else 1
            case "action":
                return "drain" if self.pattern.startswith("runners/") else "rerun"
            case "sha" | "revision":
                return stage.proposed.head.sha
            case "key":
                return stage.proposed.reading.findings[0].key
        fixed = {
            "name": PRIVATE,
            "op": "sum",
            "move": "regressed",
            "lease": UUID(int=1),
            "rest": "no-such-route",
        }
        return (fixed | {"content_type_id": 999, "object_id": 1})[at[1]]

    def _query(self, stage):
        """What the route needs to show anything."""
        if self.name == "file_diff":
            return {"path": stage.proposed.diff.files[0]["path"]}
        last = self.pattern.rstrip("/").rpartition("/")[2]
        return {
            "case": {"id": SUM},
            "repro.py": {"id": SUM},
            "charts": {"op": "sum"},
            "compare": {"base": stage.merged.base},
            "search": {"q": CANARY},
        }.get(last, {})


def all_routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from all_routes(each.url_patterns, pattern)
        else:
            yield Route(pattern, each.name, _model_of(pattern))


def _model_of(pattern):
    prefixes = {
        f"admin/{model._meta.app_label}/{model._meta.model_name}/": model for model in admin.site._registry
    }
    return next((model for prefix, model in prefixes.items() if pattern.startswith(prefix)), None)
