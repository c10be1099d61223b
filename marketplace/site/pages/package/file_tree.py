"""A version's files, grouped by folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from django.template.defaultfilters import filesizeformat

from marketplace.site.catalog.models import Version

# A file's path and size, and whether an install writes it.
Listed = tuple[str, int, bool]

_size_in_words = lru_cache(maxsize=4096)(filesizeformat)  # slower than the rest of its row


@dataclass(frozen=True)
class Entry:
    folder: str
    name: str
    url: str
    size: str
    installed: bool
    is_open: bool


def listed_files(version: Version) -> list[Listed]:
    return list(version.files.values_list("path", "size", "installed"))


def file_tree(
    version: Version, files: Iterable[Listed], open_path: str = ""
) -> list[tuple[str, list[Entry]]]:
    """Each folder with its files; the root comes last."""

    def entry(path: str, size: int, installed: bool) -> Entry:
        folder, _, name = path.rpartition("/")
        url = version.file_url(path)
        return Entry(folder, name, url, _size_in_words(size), installed, path == open_path)

    entries = [entry(*file) for file in files]
    entries.sort(key=lambda it: (not it.folder, it.folder, it.name.casefold()))
    return [(folder, list(inside)) for folder, inside in groupby(entries, attrgetter("folder"))]
