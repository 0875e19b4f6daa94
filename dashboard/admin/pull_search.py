from typing import TypeVar

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from dashboard.searching import pull_number_in

Row = TypeVar("Row", bound=Model)


class SearchesByPull(admin.ModelAdmin[Row]):
    """Finds a pull request's rows by "#4", as every page names it, alone or in a pasted subject."""

    pull_number = "pull_request__number"

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        if "#" in search_term and (number := pull_number_in(search_term.strip())):
            of_pull = queryset.filter(**{self.pull_number: number})
            if of_pull.exists():
                return of_pull, True
        return found, may_repeat
