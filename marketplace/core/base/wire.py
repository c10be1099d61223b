"""The JSON of `/api/v1`, and the one way to check JSON from elsewhere against a type.

The server builds its replies and its OpenAPI document from these dataclasses. The client checks
replies against them with msgspec, because importing pydantic would double an install's time.
Fields are spelt as on the wire. One with a default may be absent from an older registry's reply.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import msgspec

from marketplace.core.base.findings import Finding
from marketplace.core.base.text import one_line, shortened

T = TypeVar("T")


class SchemaError(ValueError):
    """Where JSON departs from its type, worded to follow a colon: `files[2].size is missing`."""


def decode(content: bytes | str, shape: type[T]) -> T:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        raise SchemaError("it is not JSON") from None
    return convert(value, shape)


def convert(value: object, shape: type[T], at: str = "") -> T:
    """Keys that the shape lacks are dropped. `at` is the value's place in a larger document."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as invalid:
        problem, _, path = str(invalid).partition(" - at `$")
    except UnicodeEncodeError:  # JSON can spell half of a surrogate pair
        problem, path = "Invalid Unicode", ""
    place = at + path.removesuffix("`")
    if missing := re.fullmatch("Object missing required field `(.*)`", problem):
        message = f"{place}.{missing[1]} is missing"
    else:
        cause = problem[0].lower() + problem[1:].replace("`", "")
        message = f"{place or 'it'} is not valid ({shortened(cause, 120)})"
    raise SchemaError(one_line(message.removeprefix(".")))


class Shape:
    # For the OpenAPI document: a field's docstring describes it, and a reply has every field.
    __pydantic_config__: ClassVar = {
        "use_attribute_docstrings": True,
        "json_schema_serialization_defaults_required": True,
    }


# Errors


@dataclass
class Problem(Shape):
    detail: str


@dataclass
class NotFound(Problem):
    near: list[str]
    """Similar handles."""


@dataclass
class Findings(Shape):
    findings: list[Finding]
    ok: bool = False


# Packages


@dataclass
class FileInfo(Shape):
    path: str
    sha256: str
    size: int
    executable: bool


@dataclass
class Provenance(Shape):
    """The CI job that published a version, as its CI service attested."""

    service: str
    """`GitHub Actions` or `GitLab CI`."""
    repository: str
    repositoryUrl: str
    workflow: str
    """The path of the workflow's file."""
    ref: str
    commit: str
    commitUrl: str
    run: str
    runUrl: str


@dataclass(kw_only=True)
class VersionInfo(Shape):
    handle: str
    version: str
    latest: str = ""
    versions: list[str]
    """Highest first. Blocked versions are left out."""
    yanked: list[str] = field(default_factory=list)
    """Those of `versions` that only an exact pin installs."""
    approved: bool = False
    """Whether a reviewer of this site has approved this version."""
    approvedVersions: list[str] = field(default_factory=list)
    """Those of `versions` that are approved."""
    publishedAt: str = field(default="", metadata={"json_schema_extra": {"format": "date-time"}})
    provenance: Provenance | None = None
    """Set where a trusted CI job published it."""
    yankReason: str | None = None
    """Why this version was yanked, if the author said."""
    deprecation: str | None = None
    """Why not to use the package, if it is deprecated."""
    successor: str | None = None
    """The handle of the package to use instead."""
    url: str = ""
    """This version's page. A file's bytes are at `url/raw/path`."""
    manifest: dict[str, Any]
    analysis: dict[str, Any]
    files: list[FileInfo]
    """What an install writes."""
    changelog: FileInfo | None = None
    """Its CHANGELOG.md, whether or not an install writes it."""


@dataclass
class Passage(Shape):
    source: str
    """`description`, `readme`, `traits`, `command`, or the path of a prompt."""
    text: str
    marks: list[tuple[int, int]]
    """Where each word that matched starts and ends, in characters."""


@dataclass(kw_only=True)
class SearchResult(Shape):
    handle: str
    origin: str = "published"
    """Or `indexed`: found in a repository, and `version` is then the start of its commit."""
    kind: str = ""
    name: str = ""
    version: str
    description: str
    tags: list[str]
    runsOnHost: bool = False
    stack: list[str] = field(default_factory=list)
    taskSources: list[str] = field(default_factory=list)
    does: list[str] = field(default_factory=list)
    """The kinds of host access and of effect that were found, as `without` names them."""
    approved: bool = False
    """Whether a reviewer of this site has approved `version`."""
    approvedVersion: str | None = None
    """The package's last approved version, which may be an older one."""
    deprecated: bool = False
    deprecation: str | None = None
    """Why not to use it, if it is deprecated."""
    installs: int = 0
    url: str = ""
    passage: Passage | None = None
    folded: int = 0
    """How many near-identical workflows it stands for. `like` lists them."""


@dataclass(kw_only=True)
class SearchResults(Shape):
    total: int
    """Of packages, folded ones included."""
    corrected: str | None = None
    """The text that was searched for, where a typo was corrected."""
    incomplete: bool = False
    """A full disk has kept recent changes out of the results."""
    page: int = 1
    pages: int = 1
    results: list[SearchResult]
    facets: dict[str, dict[str, int]] = field(default_factory=dict)


# Publishing


@dataclass
class Published(Shape):
    handle: str
    version: str
    url: str
    """This version's page."""
    installUrl: str = ""
    """What to give `sandmarket add`."""
    findings: list[Finding] = field(default_factory=list)
    """Warnings."""


@dataclass
class JobGranted(Shape):
    token: str
    """Publishes the one package, and does nothing else."""
    expiresIn: int


@dataclass
class YankState(Shape):
    handle: str
    version: str
    yanked: bool


# Logging in


@dataclass
class DeviceCodes(Shape):
    deviceCode: str
    userCode: str
    verificationUri: str
    verificationUriComplete: str
    expiresIn: int
    interval: int


@dataclass
class LoginPending(Shape):
    status: str = "pending"


@dataclass
class LoginGranted(Shape):
    token: str
    expiresIn: int
    refreshToken: str
    login: str
    subject: str
    accountId: int
    orgs: list[str]


@dataclass
class LoginRefused(Problem):
    error: str
    """The same as `detail`, for Jennifer's clients."""


@dataclass
class TokenInfo(Shape):
    name: str
    limit: str
    expiresAt: str
    readOnly: bool = False


@dataclass
class Identity(Shape):
    login: str
    accountId: int
    namespaces: list[str]
    token: TokenInfo
