"""A result as the APIs show it. The index keeps these: reading 24 from the database's scattered
pages takes longer than the search."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import from_json, to_json

from marketplace.site.search import schema


class Row(NamedTuple):
    handle: str
    kind: str
    installs: int
    name: str
    number: str  # of the latest version
    description: str
    tags: list[str]
    runs_on_host: bool
    version_count: int  # blocked ones aside
    deprecation: str


def packed(package: schema.Row) -> bytes:
    return to_json([package[name] for name in Row._fields])


def unpacked(entries: Iterable[bytes]) -> list[Row]:
    return list(map(Row._make, from_json(b"[%b]" % b",".join(entries), cache_strings=False)))
