"""A version's README and release notes as HTML, with relative links pointing at that version."""

import posixpath
from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, urlsplit

from marketplace.core.base import changelog
from marketplace.core.base.files import File
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.compression import Packed
from marketplace.site.common import markdown

if TYPE_CHECKING:  # child processes render documents, without Django
    from marketplace.site.catalog.models import Version

SEARCHED_CHARACTERS = 20_000
FORMATTED_CHARACTERS = 100_000  # of the release notes on one page

# Where a forge shows a file at a commit, if not where GitHub does.
_BLOB_PATHS = {"gitlab.com": "-/blob", "codeberg.org": "src/commit", "bitbucket.org": "src"}


@dataclass(frozen=True)
class ReadmeLinks:
    """Where a version's relative links start from, and where they lead."""

    number: str
    readme_path: str
    directory: str  # the package's in its repository, by the manifest if nothing else says
    source_directory: str
    page_url: str
    file_prefix: str
    raw_prefix: str
    source_prefix: str  # empty where the version came from no repository

    @classmethod
    def of(cls, version: "Version") -> Self:
        return cls(
            number=version.number,
            readme_path=version.readme_path,
            directory=version.source_directory or version.manifest.get("repositoryDirectory") or "",
            source_directory=version.source_directory,
            page_url=version.get_absolute_url(),
            file_prefix=version.file_url(""),
            raw_prefix=version.raw_url("_").removesuffix("_"),
            source_prefix=_source_prefix(version),
        )


def document_paths(links: ReadmeLinks, paths: Set[str]) -> list[str]:
    """The files that `document_fields` reads."""
    return [path for path in (links.readme_path, changelog.path_among(paths)) if path]


def document_fields(
    links: ReadmeLinks, documents: Mapping[str, Packed], paths: Set[str]
) -> dict[str, str]:
    """The README's HTML, its text for search, and the changelog's entry for this version."""
    html = notes = ""
    if path := links.readme_path:
        text = escape_controls(File(documents[path].content).text)
        html = markdown.render(text, _resolver(links, paths, path), demote_headings=True)
    if (log := changelog.path_among(paths)) and (
        entry := changelog.entry_for(File(documents[log].content).text, links.number)
    ):
        notes = _render_entry(entry, _resolver(links, paths, log))
    return {
        "readme_html": html,
        "readme_text": markdown.plain_text(html)[:SEARCHED_CHARACTERS],
        "release_notes_html": notes,
    }


def notes_between(
    links: ReadmeLinks, paths: Set[str], path: str, log: File, old_number: str
) -> list[tuple[str, str]]:
    """Each number and its HTML, from the changelog at `path`."""
    resolve, notes, characters = _resolver(links, paths, path), [], 0
    for entry in changelog.entries_between(log.text, old_number, links.number):
        characters += len(entry.text)
        fits = characters <= FORMATTED_CHARACTERS
        html = _render_entry(entry, resolve) if fits else markdown.as_written(entry.text)
        notes.append((entry.version, html))
    return notes


def _render_entry(entry: changelog.Entry, resolve: markdown.Resolver) -> str:
    return markdown.render(entry.text, resolve, demote_headings=True, anchors=False)


def _resolver(links: ReadmeLinks, paths: Set[str], document: str) -> markdown.Resolver:
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}

    def resolve(link: str, is_image: bool) -> str | None:
        path = _package_path(links, document, link)
        if path in paths:
            return (links.raw_prefix if is_image else links.file_prefix) + quote(path)
        if path in folders and not is_image:
            return links.page_url + "#Files"
        return _in_repository(links.source_prefix, posixpath.join(links.source_directory, path))

    return resolve


def source_url(version: "Version") -> str | None:
    """Where the repository shows the package, at the pinned commit."""
    return _in_repository(_source_prefix(version), version.source_directory)


def _source_prefix(version: "Version") -> str:
    return blob_prefix(version.source_repository.removesuffix(".git"), version.source_commit)


def blob_prefix(repository: str, commit: str) -> str:
    """What precedes a file's path in its address at the forge."""
    blob = _BLOB_PATHS.get(urlsplit(repository).hostname or "", "blob")
    return repository and f"{repository}/{blob}/{commit}/"


def _in_repository(prefix: str, path: str) -> str | None:
    path = posixpath.normpath(path)
    if not prefix or path.split("/")[0] == "..":
        return None
    return (prefix + quote(path)).removesuffix("/.")


def _package_path(links: ReadmeLinks, document: str, link: str) -> str:
    if link.startswith("/"):  # from the repository's root, as on GitHub
        return posixpath.relpath(link, posixpath.join("/", links.directory))
    return posixpath.normpath(posixpath.join(posixpath.dirname(document), link))
