from importlib import import_module

from django.apps import AppConfig


class LineageConfig(AppConfig):
    name = "dashboard.lineage"

    def ready(self) -> None:
        import_module("dashboard.lineage.tasks")  # connects its signal receiver
