from django.urls import path

from dashboard.triage.views import changes, followups, inbox

urlpatterns = [
    path("r/<str:name>/inbox/", inbox.inbox, name="inbox"),
    path("r/<str:name>/followups/", followups.followup_list, name="followups"),
    path("r/<str:name>/followups/<int:pk>/", followups.followup_detail, name="followup"),
    path("r/<str:name>/followups/<int:pk>/close/", followups.close_followup, name="close_followup"),
    path("r/<str:name>/triage/<int:pk>/", changes.change_triage, name="change_triage"),
    path("r/<str:name>/triage/<int:pk>/dismiss/", changes.dismiss_finding, name="dismiss_finding"),
]
