from importlib import import_module

from django.apps import AppConfig


class AccessConfig(AppConfig):
    name = "dashboard.access"

    def ready(self) -> None:
        import_module("dashboard.access.deactivation")  # connects its signal receiver
