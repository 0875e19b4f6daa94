from django.urls import path

from bot import views
from bot.sync import webhooks

urlpatterns = [
    path("github/webhook", webhooks.receive, name="webhook"),
    path("github/pulls/<int:pk>/refresh/", views.refresh, name="refresh_pull"),
]
