"""What differs from one installation to the next."""

from urllib.parse import urlsplit

import dj_database_url

from opwatch.environ import Environ
from runner import logs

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
OPWATCH_BROKER_URL = _environ.broker_url.get_secret_value() or f"sqlite:///{OPWATCH_HOME / 'broker.sqlite3'}"
OPWATCH_RUNNER_BROKER_URL = (
    _environ.wake_broker_url.get_secret_value() or f"sqlite:///{OPWATCH_HOME / 'runner-broker.sqlite3'}"
)
OPWATCH_RUNNER_BROKER_PUBLIC_URL = _environ.wake_broker_public_url.get_secret_value()
OPWATCH_PROXY_COUNT = _environ.proxy_count
OPWATCH_KEEP_LOG_DAYS = _environ.keep_log_days
OPWATCH_KEEP_WEBHOOK_DAYS = _environ.keep_webhook_days
OPWATCH_ALIVE_FILE = _environ.alive_file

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
            "cached_statements": 1024,  # one judging sends more than the 128 that are kept by default
        },
    }
}
if _environ.database_url:
    _url = _environ.database_url.get_secret_value()
    _database = dj_database_url.parse(_url, conn_max_age=600, conn_health_checks=True)
    if _url.startswith("sqlite"):
        DATABASES["default"]["NAME"] = _database["NAME"]
    else:
        DATABASES["default"] = {
            **_database,
            "OPTIONS": {"connect_timeout": 5, **_database.get("OPTIONS", {})},
        }

if OPWATCH_PUBLIC_URL.startswith("https://") if _environ.https_only is None else _environ.https_only:
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    # Probes, the scraper and the runners next to the server do not come through the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|livez|readyz|metrics)$", r"^runner/"]

LOGGING = logs.configuration(
    _environ.log_format,
    {"django": "ERROR", **dict.fromkeys(["bot", "dashboard", "opwatch"], _environ.log_level)},
)
