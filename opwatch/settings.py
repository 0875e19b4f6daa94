from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext

from opwatch.environ import Environ

django_stubs_ext.monkeypatch()  # lets the admin's classes take type arguments

_environ = Environ()
_package = Path(__file__).resolve().parent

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

INSTALLED_APPS = [
    "opwatch",
    "bot",
    "dashboard",
    "dashboard.coverage",
    "dashboard.splits",
    "django_htmx",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "opwatch.urls"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "repositories"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_package.parent / "templates"],  # in a wheel they are this app's own templates
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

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
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DATA_UPLOAD_MAX_MEMORY_SIZE = 64 << 20  # a runner's report and log

STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True  # no collectstatic step

TIME_ZONE = "UTC"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
