from importlib import import_module

from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "dashboard.triage"

    def ready(self) -> None:
        import_module("dashboard.triage.tasks")  # connects its signal receivers
