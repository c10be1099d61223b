"""The JSON of the Jennifer registry protocol, as the site writes it and the installer reads it.

No field is ever sent as null, which would make jvc refuse the deck. An `UNSET` one is left out.
"""

from typing import Generic, TypeVar

from msgspec import UNSET, Struct, UnsetType, field

API_VERSION = 1
DISCOVERY_PATH = "/.well-known/jennifer-registry"
BASE_PATH = f"/jennifer/v{API_VERSION}"  # of a Sandmarket site
STATUS_HEADER = "Sandmarket-Standing"  # a `DeckStatus`, sent with each download from such a site
REPORTS_HEADER = "Sandmarket-Reports-Installs"  # on a download that is not to count as an install
ARCHIVE, GIT = "tar.gz", "git"

RecordT = TypeVar("RecordT")


class Api(Struct, rename="camel"):
    version: int
    base_path: str = ""
    deprecated: bool = False


class Discovery(Struct, kw_only=True):
    registry: str = ""
    url: str = ""
    spec: str = ""
    apis: list[Api] = field(default_factory=list)
    features: list[str] | UnsetType = UNSET
    auth: dict[str, object] = field(default_factory=dict)


class Snapshot(Struct):
    """The site's own archive of a version, which outlives the repository that it came from."""

    url: str
    checksum: str


class Pin(Struct, kw_only=True, rename="camel"):
    """Where to get a version, and the checksum or commit that fixes its content."""

    name: str = ""
    version: str = ""
    kind: str = ARCHIVE
    url: str = ""
    ref: str = ""
    commit: str = ""
    checksum: str = ""


class VersionRecord(Pin, kw_only=True):
    requires: dict[str, str] = field(default_factory=dict)
    engines: dict[str, str] = field(default_factory=dict)
    capabilities: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    description: str = ""
    license: str = ""
    yanked: bool = False
    published_at: str = ""  # Unix seconds
    # Sandmarket's additions, which other clients ignore.
    yank_reason: str = ""
    approved: bool = False
    conflicts: dict[str, str] = field(default_factory=dict)
    snapshot: Snapshot | UnsetType = UNSET


class Deck(Struct, Generic[RecordT], kw_only=True):
    """The reply to `GET /deck`, which also has the fields of `Notices`."""

    name: str = ""
    description: str = ""
    versions: dict[str, RecordT]


class Notices(Struct, kw_only=True, rename="camel"):
    deprecation: str | UnsetType = UNSET  # Sandmarket's addition
    successor: str | UnsetType = UNSET
    moved_to: str | UnsetType = UNSET


class Yank(Struct, rename="camel"):
    yanked: bool = False
    yank_reason: str = ""
    approved: bool = False


class DeckStatus(Notices, kw_only=True):
    """The part of a `GET /deck` reply that can change after a version is published."""

    versions: dict[str, Yank] | UnsetType = UNSET


def download_path(name: str, version: str) -> str:
    """Where a Sandmarket site serves a version's archive."""
    return f"{BASE_PATH}/files/{name.removeprefix('@')}/{version}.tar.gz"
