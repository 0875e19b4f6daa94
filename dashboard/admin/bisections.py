from django.contrib import admin

from dashboard.actions import BISECTION_ACTIONS
from dashboard.admin.pull_search import SearchesByPull
from dashboard.admin.runs import Record, admin_actions
from dashboard.models import Bisection


@admin.register(Bisection)
class BisectionAdmin(Record, SearchesByPull[Bisection]):
    list_display = ("case_id", "variant", "start", "state", "reason", "asked_by", "asked_at")
    list_filter = ("branch__repository", "state")
    list_select_related = ("start__head", "start__pull_request")
    search_fields = ("case_id",)
    pull_number = "start__pull_request__number"
    fields = (*list_display, "branch", "platform", "cancelled_by")
    actions = admin_actions(BISECTION_ACTIONS)
