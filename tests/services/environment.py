"""Keeping a developer's own settings and folders out of tests and benchmarks."""

import os
import tempfile
from pathlib import Path

SETTINGS = (
    "ACCESS",
    "ALLOWED_HOSTS",
    "CLI_SOURCE",
    "DATABASE_URL",
    "EMAIL_FROM",
    "EMAIL_URL",
    "GITHUB_ACTIONS_ISSUER",
    "GITHUB_CLIENT_ID",
    "GITHUB_CLIENT_SECRET",
    "GITHUB_TOKEN",
    "GITHUB_URL",
    "GITLAB_URL",
    "GIT_HOSTS",
    "JVC_REGISTRY",
    "LOG_FORMAT",
    "METRICS_TOKEN",
    "OIDC_CLIENT_ID",
    "OIDC_CLIENT_SECRET",
    "OIDC_DOMAINS",
    "OIDC_ISSUER",
    "OIDC_SESSION_HOURS",
    "PASSWORDS",
    "PROMETHEUS_MULTIPROC_DIR",
    "REDIS_URL",
    "SANDMARKET_DATA",
    "SANDMARKET_HOST",
    "SANDMARKET_REGISTRY",
    "SANDMARKET_TOKEN",
    "SEARCH_MODEL",
    "SECRET_KEY",
    "SIGNUPS",
    "SITE_URL",
    "TRUSTED_PROXIES",
)
# With these, a command under test would act as the CI job that runs the tests.
_CI_JOB = (
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_URL",
    "GITHUB_ACTIONS",
    "GITHUB_WORKSPACE",
    "GITLAB_CI",
    "SANDMARKET_ID_TOKEN",
)
_MEMORY = "/dev/shm"


def keep_scratch_in_memory() -> None:
    """Tests write and sync many small files. A container's /dev/shm is small, and runs nothing."""
    if "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK):
        disk = os.statvfs(_MEMORY)
        if disk.f_bavail * disk.f_frsize > 4 * 2**30 and not disk.f_flag & os.ST_NOEXEC:
            os.environ["TMPDIR"] = tempfile.tempdir = _MEMORY


def use_scratch_settings(data: Path, database_url: str | None = None) -> None:
    """Point this process at scratch storage. Call it before Django reads its settings."""
    for name in (*SETTINGS, *_CI_JOB):
        os.environ.pop(name, None)
    os.environ["SANDMARKET_DATA"] = str(data)
    os.environ["SEARCH_MODEL"] = "off"  # or each test would fetch it
    if database_url:
        os.environ["DATABASE_URL"] = database_url


def new_user_environment(home: Path) -> dict[str, str]:
    """The environment of someone who has never run Sandmarket, for a child process."""
    home.mkdir(parents=True, exist_ok=True)
    left_out = {*SETTINGS, *_CI_JOB}
    left_out |= {"DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE", "FORCE_COLOR"}
    return {name: value for name, value in os.environ.items() if name not in left_out} | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "PYTHONUNBUFFERED": "1",
        "SEARCH_MODEL": "off",
    }
