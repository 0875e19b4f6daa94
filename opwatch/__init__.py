"""The Django project: settings, root URLs, the server's Celery app and the entry point."""
