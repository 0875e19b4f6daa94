"""What differs from one installation to the next."""

from urllib.parse import urlsplit

import dj_database_url

from opwatch.environ import Environ

_environ = Environ()

OPWATCH_HOME = _environ.home
OPWATCH_GITHUB_URL = _environ.github_url
OPWATCH_GITHUB_API_URL = _environ.github_api_url.rstrip("/")
OPWATCH_GITHUB_TOKEN = _environ.github_token.get_secret_value().strip()
OPWATCH_GITHUB_APP_ID = _environ.github_app_id
OPWATCH_GITHUB_KEY_FILE = _environ.github_key_file
OPWATCH_GITHUB_WEBHOOK_SECRET = _environ.github_webhook_secret.get_secret_value()
OPWATCH_PUBLIC_URL = _environ.public_url.rstrip("/")
OPWATCH_POLL_SECONDS = _environ.poll_seconds
OPWATCH_FETCH_SECONDS = _environ.fetch_seconds
OPWATCH_LEASE_SECONDS = _environ.lease_seconds
OPWATCH_SWEEP_SECONDS = _environ.sweep_seconds
OPWATCH_BROKER_URL = f"sqlite:///{OPWATCH_HOME / 'broker.sqlite3'}"
OPWATCH_RUNNER_BROKER_URL = f"sqlite:///{OPWATCH_HOME / 'runner-broker.sqlite3'}"

DEBUG = _environ.debug
SECRET_KEY = _environ.secret_key()
ALLOWED_HOSTS = [*_environ.allowed_hosts, urlsplit(OPWATCH_PUBLIC_URL).hostname]
CSRF_TRUSTED_ORIGINS = [OPWATCH_PUBLIC_URL]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": OPWATCH_HOME / "opwatch.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
            # A transaction that starts as a reader cannot wait its turn to write: it fails at once.
            "transaction_mode": "IMMEDIATE",
            "timeout": 120,
        },
    }
}
if _environ.database_url:
    DATABASES["default"] = dict(dj_database_url.parse(_environ.database_url.get_secret_value()))

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
