"""Django settings. Users configure the app through the environment and `.env`."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from explorer.common import limits
from explorer.common.data_folder import data_dir
from explorer.common.startup import public_url, secret_key_if_any

DATA_DIR = data_dir()
SECRET_KEY = secret_key_if_any(DATA_DIR)

_package = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

INSTALLED_APPS = [
    "explorer",
    "explorer.web",
    "explorer.runs",
    "explorer.explorations",
    "explorer.digests",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
]

MIDDLEWARE = [
    "explorer.access.middleware.Guard",
    "explorer.web.assets.StaticFiles",
    "explorer.web.middleware.Sessions",
    "explorer.web.middleware.Common",
    "django.middleware.csrf.CsrfViewMiddleware",
    "explorer.web.middleware.Authentication",
    "explorer.access.middleware.Login",
    "explorer.web.middleware.Messages",
    "explorer.web.once.Once",
    "explorer.web.error_pages.ExplainedErrors",
    "django_htmx.middleware.HtmxMiddleware",
]

ROOT_URLCONF = "explorer.urls"
ASGI_APPLICATION = "explorer.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "explorer.access.views.login_required",
            ],
        },
    }
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "explorer.sqlite3",
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once when it is busy.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STATIC_URL = "/static/"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "explorer.web.assets.StampedStorage"},
}
STATICFILES_DIRS = [_assets / "static"]
SERVESTATIC_USE_FINDERS = SERVESTATIC_AUTOREFRESH = True  # There is no collectstatic step.
SERVESTATIC_ALLOW_ALL_ORIGINS = False
SERVESTATIC_ALLOW_UNSAFE_SYMLINKS = True  # Some installers link each file to their cache.

TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "explorer.web.locale"

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # A form may tick every message of a long context.

PUBLIC_URL = public_url()
_login = os.environ.get("CONTEXT_EXPLORER_LOGIN", "").strip().lower()
LOGIN_REQUIRED = bool(PUBLIC_URL) or _login not in ("", "0", "false", "no", "off")
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["explorer.access.accounts.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
SESSION_COOKIE_NAME = "context_explorer_session"  # Every port of localhost shares its cookies.
CSRF_FAILURE_VIEW = "explorer.web.error_pages.csrf_failure"

if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    MIDDLEWARE[1:1] = [
        "django.middleware.security.SecurityMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    # Short of the year that browsers' preload lists ask for, so that it can be undone.
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"inert": {"class": "explorer.common.terminal.LogFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "inert"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
