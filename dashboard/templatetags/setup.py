"""What a repository lacks, on the pages."""

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from dashboard.insights.queries.readiness import readiness
from dashboard.lacks import Lack, headline
from dashboard.models import Repository

register = template.Library()


@register.filter
def lacks(repository: Repository) -> list[Lack]:
    """Until its history has been read, its preset may not be known."""
    return readiness(repository).lacks if repository.fetched_at else []


@register.filter
def cannot_run(repository: Repository) -> str:
    return headline(repository.name, repository.config)


@register.filter
def with_code(text: str) -> SafeString:
    parts = str(text).split("`")
    marked = (format_html("<code>{}</code>", part) if at % 2 else part for at, part in enumerate(parts))
    return format_html_join("", "{}", zip(marked))
