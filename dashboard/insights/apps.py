from importlib import import_module

from django.apps import AppConfig


class InsightsConfig(AppConfig):
    name = "dashboard.insights"

    def ready(self) -> None:
        import_module("dashboard.insights.tasks")  # connects its signal receivers
