from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class InsightsConfig(AppConfig):
    name = "dashboard.insights"

    def ready(self) -> None:
        tasks = import_module("dashboard.insights.tasks")  # connects its signal receivers
        post_migrate.connect(tasks.begin_after_upgrade, sender=self)
