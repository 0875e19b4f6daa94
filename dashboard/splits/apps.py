from importlib import import_module

from django.apps import AppConfig


class SplitsConfig(AppConfig):
    name = "dashboard.splits"

    def ready(self) -> None:
        import_module("dashboard.splits.tasks")  # connects its signal receiver
