"""Whether a deck is deprecated, and which versions are yanked, as its registry last said.

An install from a lockfile asks a registry nothing, so this is noted from the listings and
downloads that happen anyway. It is advice: whatever is malformed counts as unsaid.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import date

from marketplace.decks.installing.cache import Cache
from marketplace.decks.installing.records import Record

# With a download from a Sandmarket site: a deck's listing in brief, with only that version.
HEADER = "Sandmarket-Standing"


@dataclass(frozen=True)
class Standing:
    deprecation: str = ""
    successor: str = ""
    yanked: dict[str, str] = field(default_factory=dict)  # each version, with its reason
    heard: str = field(default_factory=lambda: date.today().isoformat())

    def __bool__(self) -> bool:
        return bool(self.deprecation or self.successor or self.yanked)


def recall(cache: Cache, registry: str, name: str) -> Standing:
    return Standing(**cache.note(_subject(registry, name)) or {})


def note_listing(cache: Cache, registry: str, name: str, listing: Mapping[str, object]) -> None:
    _keep(cache, registry, name, _read(listing))


def note_download(cache: Cache, record: Record, headers: Mapping[str, str]) -> None:
    try:
        listing = json.loads(headers.get(HEADER, ""))
    except (ValueError, RecursionError):
        return
    if not isinstance(listing, dict):
        return
    said, before = _read(listing), recall(cache, record.registry, record.name)
    yanked = {n: reason for n, reason in before.yanked.items() if n != record.version}
    yanked |= {n: _fuller(reason, before.yanked.get(n, "")) for n, reason in said.yanked.items()}
    deprecation = _fuller(said.deprecation, before.deprecation)
    _keep(cache, record.registry, record.name, Standing(deprecation, said.successor, yanked))


def _fuller(reason: str, known: str) -> str:
    """A header may have room for only the start of a reason that a listing gave whole."""
    return known if reason.endswith("…") and known.startswith(reason[:-1]) else reason


def _read(listing: Mapping[str, object]) -> Standing:
    versions = listing.get("versions")
    yanked = {
        number: _text(record.get("yankReason"))
        for number, record in (versions.items() if isinstance(versions, dict) else ())
        if isinstance(record, dict) and record.get("yanked") is True
    }
    successor = _text(listing.get("successor")) or _text(listing.get("movedTo"))
    return Standing(_text(listing.get("deprecation")), successor, yanked)


def _keep(cache: Cache, registry: str, name: str, standing: Standing) -> None:
    """Most decks have nothing to say, and cost no write."""
    if standing != recall(cache, registry, name):
        cache.keep_note(_subject(registry, name), asdict(standing) if standing else None)


def _subject(registry: str, name: str) -> str:
    return f"standing {name} {registry.rstrip('/').lower()}"


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
