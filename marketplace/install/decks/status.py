"""Whether a deck is blocked, yanked, deprecated or approved, as its registry last said.

An install from a lockfile asks for no listing, so this is also noted from each download, and for
a cached deck from the download's headers alone. Whatever is malformed counts as unsaid.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date

from marketplace.core.base.findings import Failure
from marketplace.core.base.status import UNCHECKED, Status
from marketplace.core.base.wire import SchemaError, decode
from marketplace.core.decks.protocol import (
    BASE_PATH,
    GIT,
    STATUS_HEADER,
    DeckStatus,
    Notices,
    VersionRecord,
    Yank,
    download_path,
)
from marketplace.install.client.registry import Refused, fetch_archive, in_parallel
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.lockfile import DeckVersion

_WHOLE_DECK = "*"


@dataclass(frozen=True)
class KnownStatus:
    """What a registry last said about one deck, and on which day it was `heard`."""

    deprecation: str = ""
    successor: str = ""
    yanked: dict[str, str] = field(default_factory=dict)  # each version, with its reason
    blocked: list[str] = field(default_factory=list)  # versions, or `_WHOLE_DECK`
    approved: list[str] = field(default_factory=list)
    heard: str = field(default_factory=lambda: date.today().isoformat())

    def __bool__(self) -> bool:
        return any((self.deprecation, self.successor, self.yanked, self.blocked, self.approved))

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
            approved=version in self.approved,
        )


def known_status(cache: Cache, registry: str, name: str) -> KnownStatus:
    return KnownStatus(**cache.note(_subject(registry, name)) or {})


def status_of(cache: Cache, record: DeckVersion) -> Status:
    return known_status(cache, record.registry, record.name).status(record.name, record.version)


def note_listing(
    cache: Cache, registry: str, name: str, notices: Notices, listed: Mapping[str, VersionRecord]
) -> None:
    """A blocked version is not listed, so one that is listed has been unblocked."""
    lifted = {_WHOLE_DECK, *listed}
    blocked = [
        number for number in known_status(cache, registry, name).blocked if number not in lifted
    ]
    _keep(cache, registry, name, replace(_read(notices, listed), blocked=blocked))


def note_blocked(cache: Cache, registry: str, name: str, version: str = _WHOLE_DECK) -> None:
    before = known_status(cache, registry, name)
    blocked = sorted({*before.blocked, version})
    _keep(cache, registry, name, replace(before, blocked=blocked, heard=KnownStatus().heard))


def refresh(cache: Cache, records: Iterable[DeckVersion]) -> list[str]:
    """Ask for the status of these versions, without downloading them. Returns what went wrong."""
    problems: dict[str, str] = {}  # by registry; one that has failed is not asked again

    def ask(record: DeckVersion) -> None:
        if record.registry in problems or not (url := _download_url(record)):
            return
        try:
            note_download(cache, record, fetch_archive("HEAD", url, record.registry).headers)
        except Failure as failure:
            status = failure.status if isinstance(failure, Refused) else None
            if status == 410:
                note_blocked(cache, record.registry, record.name, record.version)
            elif status != 404:
                problems[record.registry] = f"{UNCHECKED} {failure}"

    in_parallel(ask, records)
    return sorted(problems.values())


def require_unblocked(cache: Cache, records: Iterable[DeckVersion]) -> None:
    statuses = (status_of(cache, record) for record in records)
    if blocked := sorted(status.warnings[0] for status in statuses if status.blocked):
        raise Failure(
            f"{' '.join(blocked)} Nothing was installed, and any copy in vendor/ is still there.\n"
            "Move to another version with `sandmarket deck update`, or remove what needs it."
        )


def is_site_download(record: DeckVersion) -> bool:
    """Whether its archive comes from a Sandmarket site."""
    return record.kind != GIT and f"{BASE_PATH}/files/" in record.url


def _download_url(record: DeckVersion) -> str:
    """Empty where the registry cannot be a Sandmarket site, since the protocol has no blocks."""
    if not record.registry:
        return ""
    if record.kind == GIT:  # jvc locks an app's repository, and not the site's copy
        return record.registry.rstrip("/") + download_path(record.name, record.version)
    return record.url if is_site_download(record) else ""


def note_download(cache: Cache, record: DeckVersion, headers: Mapping[str, str]) -> None:
    try:
        sent = decode(headers.get(STATUS_HEADER, ""), DeckStatus)
    except SchemaError:
        return
    said, before = (
        _read(sent, sent.versions or {}),
        known_status(cache, record.registry, record.name),
    )
    yanked = {n: reason for n, reason in before.yanked.items() if n != record.version}
    yanked |= {n: _fuller(reason, before.yanked.get(n, "")) for n, reason in said.yanked.items()}
    deprecation = _fuller(said.deprecation, before.deprecation)
    blocked = [number for number in before.blocked if number not in (record.version, _WHOLE_DECK)]
    approved = sorted({*before.approved} - {record.version} | {*said.approved})
    now = KnownStatus(deprecation, said.successor, yanked, blocked, approved)
    _keep(cache, record.registry, record.name, now)


def _fuller(reason: str, known: str) -> str:
    """A header may have room for only the start of a reason that a listing gave whole."""
    return known if reason.endswith("…") and known.startswith(reason[:-1]) else reason


def _read(notices: Notices, versions: Mapping[str, Yank | VersionRecord]) -> KnownStatus:
    yanked = {number: sent.yank_reason for number, sent in versions.items() if sent.yanked}
    approved = sorted(number for number, sent in versions.items() if sent.approved)
    successor = notices.successor or notices.moved_to or ""
    return KnownStatus(notices.deprecation or "", successor, yanked, approved=approved)


def _keep(cache: Cache, registry: str, name: str, known: KnownStatus) -> None:
    """Most decks have no notices, so nothing is written for them."""
    if known != known_status(cache, registry, name):
        cache.keep_note(_subject(registry, name), asdict(known) if known else None)


def _subject(registry: str, name: str) -> str:
    return f"standing {name} {registry.rstrip('/').lower()}"
