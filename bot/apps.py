from importlib import import_module

from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "bot"
    verbose_name = "GitHub"

    def ready(self) -> None:
        import_module("bot.tasks")  # connects its signal receivers
