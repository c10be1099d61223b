import pytest

from marketplace.core.base.archives import pack
from marketplace.core.base.files import File


@pytest.fixture
def send(client, owner, token_for):
    """Post a FileSet as an archive, bytes as they are, or keywords as JSON."""
    own_token = token_for(owner)

    def send(package=None, *, author=None, token=own_token, using=client, **source):
        if package is None:
            body, kind = source, "application/json"
        else:
            body, kind = pack(package) if isinstance(package, dict) else package, "application/gzip"
        return using.post(
            "/api/v1/releases",
            body,
            kind,
            query_params={"author": author} if author else None,
            headers={"Authorization": f"Bearer {token}"},
        )

    return send


@pytest.fixture
def deck():
    manifest = b"""
        [package]
        name = "@acme/greet"
        version = "1.0.0"
        urls = { deck = "https://example.test/greet" }
    """
    return {"deck.toml": File(manifest), "src/greet.j": File(b"")}
