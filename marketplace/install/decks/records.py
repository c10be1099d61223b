"""One version of a deck, as a registry, a git tag or the lockfile gives it. None is trusted."""

import re
from dataclasses import dataclass, field
from typing import Any

from marketplace.core.base import limits, versions
from marketplace.core.base.git.addresses import source_problem
from marketplace.core.base.text import quoted
from marketplace.core.base.urls import url_problem
from marketplace.core.decks import names
from marketplace.core.decks.resolver import Candidate

ARCHIVE, GIT = "tar.gz", "git"

_CHECKSUM = re.compile(r"sha256:[0-9a-f]{64}")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_REMOTE = re.compile(r"(https?|git|ssh)://(\w[\w.-]*@)?[\w\[][\w.:\]-]*/[!-~]*", re.ASCII)
_TEXTS = (
    "version",
    "url",
    "kind",
    "checksum",
    "ref",
    "commit",
    "registry",
    "description",
    "license",
)
_EXPECTED = {str: "a string", list: "a list of strings", dict: "a map of strings", bool: "boolean"}


class Malformed(Exception):
    """Says what is wrong with a record, worded to follow "it"."""


@dataclass(frozen=True)
class Record:
    name: str
    version: str
    url: str
    kind: str = ARCHIVE
    checksum: str = ""
    ref: str = ""
    commit: str = ""
    engines: dict[str, str] = field(default_factory=dict)
    requires: dict[str, str] = field(default_factory=dict)
    capabilities: tuple[str, ...] = ()
    registry: str = ""  # empty for a deck from [sources]
    # The lockfile has no place for these.
    conflicts: dict[str, str] = field(default_factory=dict, compare=False)
    yanked: bool = field(default=False, compare=False)
    description: str = field(default="", compare=False)
    license: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def pin(self) -> str:
        """What fixes its content."""
        return self.commit if self.kind == GIT else self.checksum

    @property
    def is_from_sources(self) -> bool:
        return self.kind == GIT and not self.registry

    def candidate(self) -> Candidate:
        return Candidate(
            self.name, self.version, self.requires, self.conflicts, self.engines, self.yanked, self
        )

    def problem(self) -> str | None:
        """Why it cannot be fetched safely, worded to follow "it"."""
        if not versions.is_version(self.version):
            return f"has the version {quoted(self.version)}, which is not SemVer"
        if self.kind not in (ARCHIVE, GIT):
            return f"is of the unknown kind {quoted(self.kind)}"
        if self.kind == ARCHIVE and not _CHECKSUM.fullmatch(self.checksum):
            return "has no valid sha256 checksum"
        if self.kind == GIT and not _COMMIT.fullmatch(self.commit):
            return "has no valid commit id"
        if problem := self._address_problem():
            return f"has the address {quoted(self.url)}, which {problem}"
        return None

    def _address_problem(self) -> str | None:
        if len(self.url) > limits.URL_CHARACTERS:
            return f"is over the limit of {limits.URL_CHARACTERS:,} characters"
        if self.kind == ARCHIVE:
            return url_problem(self.url)
        if self.is_from_sources:
            return source_problem(self.url)  # and is used only if the manifest agrees
        return None if is_remote(self.url) else "is not an http, https, ssh or git URL"


def is_remote(url: str) -> bool:
    return _REMOTE.fullmatch(url) is not None


def read_record(name: str, data: object) -> Record:
    """Raises `Malformed` for a wrong type. A null counts as absent."""
    if not isinstance(data, dict):
        raise Malformed("is not an object")
    texts = {key: _typed(data, key, str) for key in _TEXTS}
    return Record(
        name,
        **texts | {"kind": texts["kind"] or ARCHIVE},
        engines=_typed(data, "engines", dict),
        requires=_by_folded_name(_typed(data, "requires", dict)),
        conflicts=_by_folded_name(_typed(data, "conflicts", dict)),
        capabilities=tuple(_typed(data, "capabilities", list)),
        yanked=_typed(data, "yanked", bool),
    )


def _typed(data: dict[str, Any], key: str, kind: type) -> Any:
    value = kind() if data.get(key) is None else data[key]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not isinstance(value, kind) or not all(isinstance(item, str) for item in items):
        raise Malformed(f"has a field {quoted(key)} that is not {_EXPECTED[kind]}")
    return value


def _by_folded_name(table: dict[str, str]) -> dict[str, str]:
    folded = {names.fold(name): constraint for name, constraint in table.items()}
    if len(folded) < len(table):
        raise Malformed("names one deck twice, in different letter case")
    return folded
