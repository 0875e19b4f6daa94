from importlib import import_module

from django.apps import AppConfig


class CoverageConfig(AppConfig):
    name = "dashboard.coverage"

    def ready(self) -> None:
        for name in ("tasks", "narrowing"):  # each connects a signal receiver
            import_module(f"{self.name}.{name}")
