from django.urls import path

from dashboard.coverage.views import changes, history, matrix, ops

urlpatterns = [
    path("r/<str:name>/coverage/", matrix.heat_map, name="coverage"),
    path("r/<str:name>/coverage.csv", matrix.export, name="coverage_csv"),
    path("r/<str:name>/coverage/unresolved/", matrix.unresolved, name="coverage_unresolved"),
    path("r/<str:name>/coverage/trends/", history.trends, name="coverage_trends"),
    path("r/<str:name>/coverage/compare/", history.compare, name="coverage_compare"),
    path("r/<str:name>/coverage/changes/<int:pk>/", changes.change_coverage, name="change_coverage"),
    path("r/<str:name>/ops/<str:op>/", ops.op_detail, name="op"),
]
