from importlib import import_module

from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "dashboard"
    verbose_name = "Opwatch"

    def ready(self) -> None:
        import_module("dashboard.tasks")  # connects its signal receivers
