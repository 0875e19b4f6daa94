from django.urls import path

from bot import views, webhooks

urlpatterns = [
    path("github/webhook", webhooks.receive, name="webhook"),
    path("github/pulls/<int:pk>/refresh/", views.refresh, name="refresh_pull"),
]
