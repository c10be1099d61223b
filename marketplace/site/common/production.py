"""Checks and helpers for settings.py, which is why this imports no model."""

import secrets
from collections.abc import Iterator, Mapping
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from marketplace.core.base.urls import is_loopback_host

SECRET_CHARACTERS = 32
SECRET_VARIETY = 8
# Names that no stranger can register.
PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".test")

Environment = Mapping[str, str]


def is_production(environment: Environment) -> bool:
    """Whether other machines can reach the site. `serve` passes its `--host` on."""
    hosts = (_site_host(environment), environment.get("SANDMARKET_HOST", ""))
    return any(host and not is_loopback(host) for host in hosts)


def refuse_unsafe(environment: Environment) -> None:
    if is_production(environment) and (problems := list(_problems(environment))):
        raise ImproperlyConfigured(" ".join(problems))


def is_loopback(host: str) -> bool:
    """As browsers have it, for which every name below localhost is this machine too."""
    return is_loopback_host(host) or host.lower().endswith(".localhost")


def _problems(environment: Environment) -> Iterator[str]:
    site_url = environment.get("SITE_URL", "")
    database_url = environment.get("DATABASE_URL", "")
    if database_url and not database_url.startswith("sqlite"):
        if not environment.get("SECRET_KEY"):
            yield "SECRET_KEY must be set, so that every host that shares the database has one key."
        if not site_url:
            yield "SITE_URL must be set to the address that people use."
    for name in ("SECRET_KEY", "METRICS_TOKEN"):
        if (secret := environment.get(name)) and _is_guessable(secret):
            yield f"{name} could be guessed. Make one with: openssl rand -hex 32."
    if urlsplit(site_url).scheme == "http" and not _is_private(_site_host(environment)):
        yield "SITE_URL must be https, or passwords and tokens cross the internet in the clear."
    if site_url and "*" in listed(environment, "ALLOWED_HOSTS"):
        yield "ALLOWED_HOSTS must name each host, not *."
    proxies = listed(environment, "TRUSTED_PROXIES")
    if any(ip_network(proxy, strict=False).prefixlen == 0 for proxy in proxies):
        yield "TRUSTED_PROXIES must name your proxies, or any visitor can claim any address."


def _site_host(environment: Environment) -> str:
    """SITE_URL's host. A malformed SITE_URL is refused outside production too."""
    url = environment.get("SITE_URL", "").rstrip("/")
    if not url:
        return ""
    try:
        parts = urlsplit(url)
        is_origin = url == f"{parts.scheme}://{parts.netloc}" and parts.port != 0
        if is_origin and parts.scheme in ("http", "https") and parts.hostname and "@" not in url:
            return parts.hostname
    except ValueError:
        pass
    raise ImproperlyConfigured("SITE_URL is a scheme and a host, such as https://example.com.")


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(PRIVATE_SUFFIXES)


def _is_guessable(secret: str) -> bool:
    too_plain = len(secret) < SECRET_CHARACTERS or len(set(secret)) < SECRET_VARIETY
    return too_plain or secret.startswith("django-insecure-")


def stored_secret(path: Path) -> str:
    """The secret key of a site that was given none, made at its first start."""
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def listed(environment: Environment, name: str, default: str = "") -> list[str]:
    """A setting that lists hosts or networks, separated by commas or spaces."""
    return environment.get(name, default).lower().replace(",", " ").split()
