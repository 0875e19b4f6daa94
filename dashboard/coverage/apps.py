from importlib import import_module

from django.apps import AppConfig


class CoverageConfig(AppConfig):
    name = "dashboard.coverage"

    def ready(self) -> None:
        import_module("dashboard.coverage.tasks")  # connects its signal receiver
