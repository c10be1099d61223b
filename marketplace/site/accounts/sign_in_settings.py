"""Reading and checking the settings of company sign-in, for settings.py. It imports no model."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from marketplace.core.base.urls import is_loopback
from marketplace.site.common.production import Environment

SESSION_HOURS = 24
MOST_SESSION_HOURS = 30 * 24
GOOGLE = "accounts.google.com"
# Issuers at which anyone can have an account.
_PUBLIC_HOSTS = {
    GOOGLE,
    "api.login.yahoo.com",
    "appleid.apple.com",
    "codeberg.org",
    "gitlab.com",
    "huggingface.co",
    "login.salesforce.com",
    "slack.com",
    "www.linkedin.com",
}
# Microsoft's tenants that are no one company's. The last holds its personal accounts.
_PUBLIC_TENANTS = {"common", "organizations", "consumers", "9188040d-6c67-4c5b-b112-36a304b66dad"}


def session_hours(environment: Environment) -> float:
    with suppress(ValueError):
        hours = float(environment.get("OIDC_SESSION_HOURS", "").strip() or SESSION_HOURS)
        if 0 < hours <= MOST_SESSION_HOURS:
            return hours
    raise ImproperlyConfigured(f"OIDC_SESSION_HOURS is above 0, and {MOST_SESSION_HOURS} at most.")


def passwords(environment: Environment) -> bool:
    choice = environment.get("PASSWORDS", "").strip().lower() or "on"
    if choice not in ("on", "off"):
        raise ImproperlyConfigured("PASSWORDS is either on or off.")
    if choice == "off" and not environment.get("OIDC_ISSUER", "").strip():
        raise ImproperlyConfigured("PASSWORDS=off needs OIDC_ISSUER, or nobody could sign in.")
    return choice == "on"


def check_provider(issuer: str, client_id: str, secret: str, domains: list[str]) -> None:
    if not (issuer or client_id or secret):
        return
    if not (issuer and client_id and secret):
        raise ImproperlyConfigured(
            "Set all of OIDC_ISSUER, OIDC_CLIENT_ID and OIDC_CLIENT_SECRET, or none."
        )
    if not is_secure(issuer) or "/.well-known/" in issuer:
        raise ImproperlyConfigured(
            "OIDC_ISSUER is an https address, such as https://example.okta.com, "
            "without /.well-known/openid-configuration."
        )
    parts = urlsplit(issuer.lower())
    if parts.hostname == "login.microsoftonline.com" and _PUBLIC_TENANTS & {*parts.path.split("/")}:
        raise ImproperlyConfigured(
            "OIDC_ISSUER must name your own tenant: "
            "https://login.microsoftonline.com/TENANT-ID/v2.0"
        )
    if parts.hostname in _PUBLIC_HOSTS and not domains:
        raise ImproperlyConfigured(
            f"Anyone can have an account at {parts.hostname}. "
            "Set OIDC_DOMAINS to your company's domains, such as example.com."
        )


def is_secure(url: str) -> bool:
    """https, or plain http that stays on this machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_loopback(url))
    )
