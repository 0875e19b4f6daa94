"""The server's Celery app. Runners have an app, and a broker, of their own."""

import os

from celery import Celery
from django.conf import settings

from runner.broker import broker_options

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "opwatch.settings")

app = Celery("opwatch")
app.autodiscover_tasks()
app.conf.update(
    broker_options(settings.OPWATCH_BROKER_URL),
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": 10 * seconds}}
        for task, seconds in [
            ("dashboard.tasks.sweep", settings.OPWATCH_SWEEP_SECONDS),
            ("bot.tasks.sweep", settings.OPWATCH_SWEEP_SECONDS),
            ("bot.tasks.poll_all", settings.OPWATCH_POLL_SECONDS),
            ("dashboard.tasks.fetch_watched", settings.OPWATCH_FETCH_SECONDS),
        ]
    },
)
app.set_default()
