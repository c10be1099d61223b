"""Whether a deck is blocked, yanked or deprecated, as its registry last said.

An install from a lockfile asks for no listing, so this is also noted from each download, and for
a cached deck from the download's headers alone. Whatever is malformed counts as unsaid.
"""

import json
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from datetime import date

from marketplace.core.base.failure import Failure
from marketplace.core.base.status import UNCHECKED, Status
from marketplace.install.client.registry import CONNECTIONS, Refused, fetch
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.records import GIT, Record

# With a download from a Sandmarket site: a deck's listing in brief, with only that version.
HEADER = "Sandmarket-Standing"
_DOWNLOADS = "/jennifer/v1/files/"  # of a Sandmarket site
_WHOLE_DECK = "*"


@dataclass(frozen=True)
class Standing:
    deprecation: str = ""
    successor: str = ""
    yanked: dict[str, str] = field(default_factory=dict)  # each version, with its reason
    blocked: list[str] = field(default_factory=list)  # versions, or `_WHOLE_DECK`
    heard: str = field(default_factory=lambda: date.today().isoformat())

    def __bool__(self) -> bool:
        return bool(self.deprecation or self.successor or self.yanked or self.blocked)

    def status(self, name: str, version: str) -> Status:
        is_whole = _WHOLE_DECK in self.blocked
        return Status(
            name,
            "" if is_whole else version,
            blocked=is_whole or version in self.blocked,
            yanked=version in self.yanked,
            yank_reason=self.yanked.get(version),
            deprecation=self.deprecation,
            successor=self.successor,
        )


def recall(cache: Cache, registry: str, name: str) -> Standing:
    return Standing(**cache.note(_subject(registry, name)) or {})


def status_of(cache: Cache, record: Record) -> Status:
    return recall(cache, record.registry, record.name).status(record.name, record.version)


def note_listing(cache: Cache, registry: str, name: str, listing: Mapping[str, object]) -> None:
    """A blocked version is not listed, so one that is listed has been unblocked."""
    listed = listing.get("versions")
    lifted = {_WHOLE_DECK, *(listed if isinstance(listed, dict) else ())}
    blocked = [number for number in recall(cache, registry, name).blocked if number not in lifted]
    _keep(cache, registry, name, replace(_read(listing), blocked=blocked))


def note_blocked(cache: Cache, registry: str, name: str, version: str = _WHOLE_DECK) -> None:
    before = recall(cache, registry, name)
    blocked = sorted({*before.blocked, version})
    _keep(cache, registry, name, replace(before, blocked=blocked, heard=Standing().heard))


def refresh(cache: Cache, records: Iterable[Record]) -> list[str]:
    """Ask how these versions stand, without downloading them. Returns what went wrong."""
    problems: dict[str, str] = {}  # by registry, which is then asked no more

    def ask(record: Record) -> None:
        if record.registry in problems or not (url := _download_url(record)):
            return
        try:
            note_download(cache, record, fetch("HEAD", url).headers)
        except Failure as failure:
            status = failure.status if isinstance(failure, Refused) else None
            if status == 410:
                note_blocked(cache, record.registry, record.name, record.version)
            elif status != 404:
                problems[record.registry] = f"{UNCHECKED} {failure}"

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(ask, records))
    return sorted(problems.values())


def require_unblocked(cache: Cache, records: Iterable[Record]) -> None:
    statuses = (status_of(cache, record) for record in records)
    if blocked := sorted(status.warnings[0] for status in statuses if status.blocked):
        raise Failure(
            f"{' '.join(blocked)} Nothing was installed, and any copy in vendor/ is still there.\n"
            "Move to another version with `sandmarket deck update`, or remove what needs it."
        )


def is_site_download(record: Record) -> bool:
    """Whether its archive comes from a Sandmarket site."""
    return record.kind != GIT and _DOWNLOADS in record.url


def _download_url(record: Record) -> str:
    """Empty where the registry cannot be a Sandmarket site, since the protocol has no blocks."""
    if not record.registry:
        return ""
    if record.kind == GIT:  # jvc locks an app's repository, and not the site's copy
        return f"{record.registry.rstrip('/')}{_DOWNLOADS}{record.name[1:]}/{record.version}.tar.gz"
    return record.url if is_site_download(record) else ""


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
    blocked = [number for number in before.blocked if number not in (record.version, _WHOLE_DECK)]
    now = Standing(deprecation, said.successor, yanked, blocked)
    _keep(cache, record.registry, record.name, now)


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
