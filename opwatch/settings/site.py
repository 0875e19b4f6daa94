"""The Django site, which is the same in every installation."""

from importlib.util import find_spec
from pathlib import Path

import django_stubs_ext

django_stubs_ext.monkeypatch()  # lets the admin's classes take type arguments

_package = Path(__file__).resolve().parent.parent

INSTALLED_APPS = [
    "opwatch",
    "bot",
    "dashboard",
    "dashboard.access",
    "dashboard.coverage",
    "dashboard.insights",
    "dashboard.lineage",
    "dashboard.on_demand",
    "dashboard.splits",
    "dashboard.triage",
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
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "dashboard.access.middleware.private_when_logged_in",
    "dashboard.access.middleware.without_nul",
    "dashboard.access.bodies.limit_bodies",
    "dashboard.access.resubmission.OncePerForm",
    "dashboard.access.middleware.back_to_the_page",
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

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

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DATA_UPLOAD_MAX_MEMORY_SIZE = 96 << 20  # a runner's report and log

STATIC_URL = "static/"
_ninja = find_spec("ninja")  # Swagger UI comes with it; as an installed app, every command would import it
STATICFILES_DIRS = [Path(_ninja.origin).with_name("static")] if _ninja and _ninja.origin else []
WHITENOISE_USE_FINDERS = True  # no collectstatic step

TIME_ZONE = "UTC"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
