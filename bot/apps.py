from importlib import import_module

from django.apps import AppConfig

from changes.remotes import token_lenders


class BotConfig(AppConfig):
    name = "bot"
    verbose_name = "GitHub"

    def ready(self) -> None:
        import_module("bot.tasks")  # connects its signal receivers
        import_module("bot.publishing.stacks")
        import_module("bot.connecting.tasks")
        token_lenders.append(import_module("bot.connecting.fetching").token_for)
