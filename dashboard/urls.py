from django.urls import path

from dashboard.views import actions, changes, pulls, repositories, runners, runs

urlpatterns = [
    path("", repositories.repository_list, name="repositories"),
    path("r/<str:name>/", repositories.change_list, name="changes"),
    path("r/<str:name>/changes/<str:sha>/", changes.change_detail, name="change"),
    path("r/<str:name>/pull/<int:number>/", pulls.pull_detail, name="pull_request"),
    path("r/<str:name>/pulls/", pulls.pull_list, name="pull_requests"),
    path("checks/<int:pk>/<slug:move>/", changes.moved_cases, name="moved_cases"),
    path("runs/<int:pk>/", runs.run_detail, name="run"),
    path("attempts/<int:pk>/log.txt", runs.attempt_log, name="attempt_log"),
    path("attempts/<int:pk>/report.json", runs.attempt_report, name="attempt_report"),
    path("runners/", runners.runner_list, name="runners"),
    path("changes/<int:pk>/<slug:action>/", actions.act_on_change, name="act_on_change"),
    path("runs/<int:pk>/<slug:action>/", actions.act_on_run, name="act_on_run"),
    path("healthz", runners.healthz, name="healthz"),
]
