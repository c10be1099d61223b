"""Tokens kept by `sandmarket login`, each for one registry."""

import json
import os
import tempfile
from pathlib import Path

import platformdirs

from marketplace.core.base import wire
from marketplace.core.base.findings import Failure


def token_for(registry: str) -> str | None:
    """For a registry that the user chose. A read, which a file may direct, is more careful."""
    return environment_token() or stored_token(registry)


def environment_token() -> str:
    return os.environ.get("SANDMARKET_TOKEN", "").strip()


def stored_token(registry: str) -> str | None:
    return _read().get(registry)


def last_registry() -> str | None:
    return next(reversed(_read()), None)


def store(registry: str, token: str | None) -> None:
    """Keep this as the last login, or with no token, forget the registry."""
    tokens = {url: kept for url, kept in _read().items() if url != registry}
    if token:
        tokens[registry] = token
    path = _path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file has mode 0600 from its first byte.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(tokens, draft, indent=2)
    Path(draft.name).replace(path)


def _path() -> Path:
    return platformdirs.user_config_path("sandmarket") / "credentials.json"


def _read() -> dict[str, str]:
    try:
        return wire.decode(_path().read_bytes(), dict[str, str])
    except FileNotFoundError:
        return {}
    except wire.SchemaError:
        raise Failure(f"{_path()} is damaged. Delete it and log in again.") from None
