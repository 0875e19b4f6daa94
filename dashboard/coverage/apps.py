from importlib import import_module

from django.apps import AppConfig


class CoverageConfig(AppConfig):
    name = "dashboard.coverage"

    def ready(self) -> None:
        for name in ("tasks", "narrowing", "edited_kernels"):  # each has a task or a signal's receiver
            import_module(f"{self.name}.{name}")
