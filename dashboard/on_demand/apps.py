from django.apps import AppConfig


class OnDemandConfig(AppConfig):
    name = "dashboard.on_demand"
