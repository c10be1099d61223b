"""A deck registry on loopback that says whatever a test tells it to."""

import hashlib

from marketplace.core.base.archives import pack
from tests.deck_builders import deck_files
from tests.services.stand_in import StandInServer


class StandInRegistry(StandInServer):
    def __init__(self):
        super().__init__()
        self.requests = []  # their paths

    def reply_to(self, request):
        self.requests.append(request.path)
        assert "Authorization" not in request.headers
        return super().reply_to(request)

    def publish(self, name, version="1.0.0", needs=None, archive=None, record=None, **manifest):
        """Returns the version's record, which a test may go on changing."""
        archive = archive or pack(deck_files(name, version, decks=needs or {}, **manifest))
        path = f"/files/{name}/{version}"
        self.replies[path] = archive
        deck = self.replies.setdefault(f"/deck?name={name}", {"name": name, "versions": {}})
        deck["versions"][version] = {
            "version": version,
            "kind": "tar.gz",
            "url": self.url + path,
            "checksum": f"sha256:{hashlib.sha256(archive).hexdigest()}",
            "requires": needs or {},
            "engines": manifest.get("engines", {}),
            "conflicts": manifest.get("conflicts", {}),
            "capabilities": manifest.get("package", {}).get("capabilities", []),
        } | (record or {})
        return deck["versions"][version]
