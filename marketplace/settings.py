"""Settings, read from the environment. With none set: SQLite and a worker in a thread."""

import os
import ssl
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from marketplace import resources
from marketplace.site.accounts import sign_in_settings
from marketplace.site.common import production

env = environ.Env()

_default_data = (
    resources.ROOT / ".data" if resources.IN_CHECKOUT else platformdirs.user_data_path("sandmarket")
)
DATA_DIR = Path(env.str("SANDMARKET_DATA", "") or _default_data).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

try:
    TRUSTED_PROXIES = [
        ip_network(proxy, strict=False)
        for proxy in production.listed(os.environ, "TRUSTED_PROXIES")
    ]
except ValueError as problem:
    raise ImproperlyConfigured(f"TRUSTED_PROXIES: {problem}") from None

production.refuse_unsafe(os.environ)

DEBUG = False
SECRET_KEY = env.str("SECRET_KEY", "") or production.stored_secret(DATA_DIR / "secret-key")
SITE_URL: str = env.str("SITE_URL", "").rstrip("/")

# Only names that no stranger can register, so that no web page can rebind one to a private site.
ALLOWED_HOSTS = ["127.0.0.1", "[::1]", *production.PRIVATE_SUFFIXES]
ALLOWED_HOSTS += production.listed(os.environ, "ALLOWED_HOSTS")
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]

SECURE_PROXY_SSL_HEADER = ("sandmarket.scheme", "https")  # set by site/common/proxies.py
if urlsplit(SITE_URL).scheme == "https":
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "marketplace.site.accounts",
    "marketplace.site.artwork",
    "marketplace.site.catalog",
    "marketplace.site.indexing",
    "marketplace.site.pages",
    "marketplace.site.moderation",
    "marketplace.site.ops",
    "marketplace.site.popularity",
    "marketplace.site.publishing",
    "marketplace.site.search",
    "marketplace.site.common",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.github",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py discovers its pages
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]

MIDDLEWARE = [
    "marketplace.site.ops.probes.probes",
    "marketplace.site.common.proxies.trusted_proxies",
    "marketplace.site.common.audit.note_origin",
    "marketplace.site.common.caching.public_cache",
    "marketplace.site.common.gzipping.TextGZipMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "marketplace.site.common.csp.content_security_policy",
    "django.middleware.common.CommonMiddleware",
    "marketplace.site.common.middleware.text_as_utf8",
    "marketplace.site.common.middleware.browsers_only",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "marketplace.site.common.submissions.once_per_form",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "marketplace.site.common.middleware.end_browsers_only",
    "marketplace.site.ops.gate.members_only",
    "marketplace.site.common.middleware.RefusalMiddleware",
]

ROOT_URLCONF = "marketplace.urls"
AUTH_USER_MODEL = "accounts.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
# In the session, so that only its cookie makes a response personal.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

_signed_in = [
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES: list[dict[str, Any]] = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [resources.TEMPLATES],
        "OPTIONS": {
            "environment": "marketplace.site.pages.templating.environment",
            "context_processors": [
                *_signed_in,
                "marketplace.site.common.access.context",
                "marketplace.site.pages.accounts.context.offers",
            ],
        },
    },
    # For the admin and allauth's mails and messages, whose own templates include ours.
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [resources.TEMPLATES / "django"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request", *_signed_in]
        },
    },
]

_embedded = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "sandmarket.sqlite3"}
_database: dict[str, Any] = env.db_url() if env.str("DATABASE_URL", "") else _embedded
if _database.get("ENGINE") == "django.db.backends.sqlite3":
    # Taking the write lock at BEGIN makes writers queue, where upgrading to it would fail.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL",
    }
elif _database.get("ENGINE") == "django.db.backends.postgresql":
    # A server that has gone is noticed in seconds. Options in the URL come first.
    _database["OPTIONS"] = {
        "connect_timeout": 2,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "keepalives_count": 3,
        "tcp_user_timeout": 15_000,
        **_database.get("OPTIONS", {}),
    }
else:
    raise ImproperlyConfigured("DATABASE_URL starts with postgres://. Leave it out for SQLite.")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

# Where packages may be published from, and where the command line is installed from.
GIT_HOSTS = production.listed(
    os.environ, "GIT_HOSTS", "github.com gitlab.com codeberg.org bitbucket.org"
)
GITHUB_URL: str = env.str("GITHUB_URL", "https://github.com").rstrip("/")
GITHUB_TOKEN: str = env.str("GITHUB_TOKEN", "").strip()  # for indexing
# Whose CI jobs an owner may trust; `off` for none. An empty issuer is worked out from GITHUB_URL.
GITHUB_ACTIONS_ISSUER: str = env.str("GITHUB_ACTIONS_ISSUER", "").strip().rstrip("/")
GITLAB_URL: str = env.str("GITLAB_URL", "").strip().rstrip("/") or "https://gitlab.com"
CLI_SOURCE: str = env.str("CLI_SOURCE", "")

_access = env.str("ACCESS", "").strip().lower() or "public"
if _access not in ("public", "private"):
    raise ImproperlyConfigured("ACCESS is either public or private.")
PRIVATE_SITE: bool = _access == "private"

_signups = env.str("SIGNUPS", "").strip().lower() or ("closed" if PRIVATE_SITE else "open")
if _signups not in ("open", "closed"):
    raise ImproperlyConfigured("SIGNUPS is either open or closed.")
SIGNUPS_OPEN: bool = _signups == "open"

GITHUB_CLIENT_ID: str = env.str("GITHUB_CLIENT_ID", "")
GITHUB_CLIENT_SECRET: str = env.str("GITHUB_CLIENT_SECRET", "")
if bool(GITHUB_CLIENT_ID) != bool(GITHUB_CLIENT_SECRET):
    raise ImproperlyConfigured("Set both GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, or neither.")

OIDC_ISSUER: str = env.str("OIDC_ISSUER", "").strip().rstrip("/")
OIDC_CLIENT_ID: str = env.str("OIDC_CLIENT_ID", "").strip()
OIDC_CLIENT_SECRET: str = env.str("OIDC_CLIENT_SECRET", "").strip()
OIDC_DOMAINS = [name.lstrip("@") for name in production.listed(os.environ, "OIDC_DOMAINS")]
OIDC_SESSION_HOURS = sign_in_settings.session_hours(os.environ)
PASSWORDS: bool = sign_in_settings.passwords(os.environ)
sign_in_settings.check_provider(OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET, OIDC_DOMAINS)
SIGNUPS_OPEN = SIGNUPS_OPEN and PASSWORDS  # the provider's people need no sign-up

EMAIL_URL: str = env.str("EMAIL_URL", "")
if EMAIL_URL:
    globals().update(env.email_url())
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = (
    env.str("EMAIL_FROM", "") or f"noreply@{urlsplit(SITE_URL).hostname or 'localhost'}"
)

LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "dashboard"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ACCOUNT_ADAPTER = "marketplace.site.accounts.adapters.AccountAdapter"
ACCOUNT_RATE_LIMITS = False  # its counts are per process; the sign-in URLs apply ours
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*" if EMAIL_URL else "email", "password1*"]
ACCOUNT_LOGIN_METHODS = {"username", "email"} if EMAIL_URL else {"username"}
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if EMAIL_URL else "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Sandmarket] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_PREVENT_ENUMERATION = "strict"  # which lets two accounts wait to verify one address
ACCOUNT_REAUTHENTICATION_REQUIRED = SOCIALACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_REAUTHENTICATION_METHODS = {"password"}  # the adapter adds GitHub
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "marketplace.site.accounts.resets.ResetTokenGenerator"
ACCOUNT_FORMS = {
    "add_email": "marketplace.site.pages.accounts.sign_in_forms.ChangeAddress",
    "reauthenticate": "marketplace.site.pages.accounts.sign_in_forms.Reauthenticate",
    "reset_password": "marketplace.site.pages.accounts.sign_in_forms.RequestReset",
    "login": "marketplace.site.pages.accounts.sign_in_forms.SignIn",
    "signup": "marketplace.site.pages.accounts.sign_in_forms.SignUp",
    "change_password": "marketplace.site.pages.accounts.sign_in_forms.ChangePassword",
    "set_password": "marketplace.site.pages.accounts.sign_in_forms.SetPassword",
    "reset_password_from_key": "marketplace.site.pages.accounts.sign_in_forms.ResetPassword",
}
SOCIALACCOUNT_FORMS = {"signup": "marketplace.site.pages.accounts.sign_in_forms.GitHubSignUp"}
SOCIALACCOUNT_ADAPTER = "marketplace.site.accounts.adapters.SocialAdapter"
SOCIALACCOUNT_STORE_TOKENS = True  # to ask GitHub whether a publisher can push to a repository
SOCIALACCOUNT_PROVIDERS = {
    "github": {
        "provider_class": "marketplace.site.accounts.github.Provider",
        "OAUTH_PKCE_ENABLED": True,
    },
    "openid_connect": {"provider_class": "marketplace.site.accounts.oidc.Provider"},
}

# A name on the Hugging Face hub, or a folder. Empty where search is by words alone.
DEFAULT_SEARCH_MODEL = "Xenova/all-MiniLM-L6-v2"
_model = env.str("SEARCH_MODEL", "").strip() or DEFAULT_SEARCH_MODEL
SEARCH_MODEL: str = "" if _model.lower() == "off" else _model

REDIS_URL: str = env.str("REDIS_URL", "")
EMBEDDED_WORKER = not REDIS_URL
CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
if urlsplit(REDIS_URL).scheme == "rediss":
    # Celery's default is to accept any certificate. `ssl_` options in the URL replace these, and
    # what they leave out takes the Redis client's defaults, which verify too.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 0.5,
        "socket_timeout": 0.5,
        "socket_keepalive": True,
        "max_retries": 0,
        "queue_order_strategy": "sorted",  # so sweeps come last
    }
    # These two stop a busy process from reserving tasks that an idle one could run.
    CELERY_TASK_ACKS_LATE = True
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.1}
CELERY_TASK_QUEUES: dict[str, Any] = {name: {"routing_key": name} for name in ("celery", "sweeps")}
CELERY_TASK_ROUTES = {"marketplace.site.artwork.tasks.sweep": {"queue": "sweeps"}}
CELERY_DB_REUSE_MAX = 10_000  # tasks; otherwise each connects anew, which takes as long as a card
CELERY_TASK_TIME_LIMIT = 300
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweep finds whatever could not be queued
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # in memory: it needs no file
CELERY_BEAT_SCHEDULE = {
    task: {"task": f"marketplace.site.{task}", "schedule": seconds, "options": {"expires": seconds}}
    for task, seconds in [
        ("artwork.tasks.sweep", 15),
        ("artwork.tasks.redraw_dependants", 30),
        ("search.tasks.embed", 15),
        ("indexing.tasks.sweep", 15),
        ("popularity.tasks.roll_up", 60),
        ("accounts.tasks.clean_up", 600),
    ]
}

# Static files are served uncollected, so that there is no build step; their URLs carry a digest.
STATIC_URL = "/static/"
STATICFILES_DIRS = [resources.STATIC]
STORAGES = {"staticfiles": {"BACKEND": "marketplace.site.common.static.DigestStorage"}}
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 7 * 24 * 60 * 60

METRICS_TOKEN: str = env.str("METRICS_TOKEN", "")

_usual_format = "json" if production.is_production(os.environ) else "text"
LOG_FORMAT: str = env.str("LOG_FORMAT", "").strip().lower() or _usual_format
if LOG_FORMAT not in ("json", "text"):
    raise ImproperlyConfigured("LOG_FORMAT is either json or text.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "marketplace.site.ops.logs.JsonFormatter"},
        "text": {"()": "marketplace.site.ops.logs.TextFormatter"},
    },
    "filters": {"brief": {"()": "marketplace.site.ops.logs.BriefOutages"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT, "filters": ["brief"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "marketplace.cli": {"level": "INFO"},
        "marketplace.requests": {"level": "INFO"},
    },
}
