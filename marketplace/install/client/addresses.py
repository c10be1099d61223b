"""Which registry a command talks to."""

import os
from urllib.parse import urlsplit

from marketplace.core.base.findings import Failure
from marketplace.core.base.text import quoted
from marketplace.core.base.urls import HOST, is_loopback
from marketplace.install.client import credentials

_option: str | None = None


def note_registry_option(option: str | None) -> None:
    """Remember this command's `--registry`, for `is_named`."""
    global _option
    _option = option or _option  # `deck` takes it before its verb too


def is_named(registry: str) -> bool:
    """Whether the user, and no file or page, has said that SANDMARKET_TOKEN is for this one."""
    named = os.environ.get("SANDMARKET_REGISTRY") or _option
    try:
        return bool(named and base_url(named) == registry)
    except Failure:
        return False


def choose_registry(option: str | None) -> str:
    named = option or os.environ.get("SANDMARKET_REGISTRY") or credentials.last_registry()
    if not named:
        raise Failure(
            "No registry is named. Pass --registry URL, set SANDMARKET_REGISTRY, "
            "or run `sandmarket login --registry URL`."
        )
    return base_url(named)


def base_url(text: str) -> str:
    """A registry's address in its one spelling."""
    problem = Failure(f"{quoted(text)} is not a registry's address, such as https://example.com.")
    try:
        url = urlsplit(text.strip())
        default_port = {"http": 80, "https": 443}.get(url.scheme)
        host = url.netloc.removesuffix(f":{url.port}") if url.port == default_port else url.netloc
    except ValueError:
        raise problem from None
    if not default_port or not HOST.fullmatch(host) or url.query or url.fragment:
        raise problem
    return f"{url.scheme}://{host.lower()}{url.path.rstrip('/')}"


def require_private_channel(url: str) -> None:
    """Secrets never cross a network in the clear."""
    if not url.startswith("https://") and not is_loopback(url):
        raise Failure(f"{url} is plain HTTP, so a token could be read on the way. Use https.")
