from importlib import import_module

from django.apps import AppConfig


class OpwatchConfig(AppConfig):
    name = "opwatch"

    def ready(self) -> None:
        import_module("opwatch.celery")  # so that every process sends tasks to this project's broker
