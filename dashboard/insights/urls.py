from django.urls import path

from dashboard.insights.views import cases, comparing, ops, searching, trunk

urlpatterns = [
    path("search/", searching.search_page, name="search"),
    path("r/<str:name>/overview/", trunk.overview_page, name="overview"),
    path("r/<str:name>/grid/", trunk.grid_page, name="grid"),
    path("r/<str:name>/flaky/", trunk.flaky_page, name="flaky"),
    path("r/<str:name>/ops/", ops.op_list_page, name="ops"),
    # An uploaded report may give its ops and cases names that no path can hold.
    path("r/<str:name>/charts/", ops.op_charts, name="op_charts"),
    path("r/<str:name>/case/", cases.case_page, name="case"),
    path("r/<str:name>/case/repro.py", cases.case_script, name="case_script"),
    path("r/<str:name>/compare/", comparing.compare_page, name="compare"),
]
