"""A version's README and release notes as HTML, with relative links pointing at that version."""

import posixpath
from collections.abc import Collection
from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

from marketplace.core.base import changelog
from marketplace.core.base.files import FileSet
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Version
from marketplace.site.common import markdown

SEARCHED_CHARACTERS = 20_000

# Where a forge shows a file at a commit, if not where GitHub does.
_BLOB_PATHS = {"gitlab.com": "-/blob", "codeberg.org": "src/commit", "bitbucket.org": "src"}


def render_readme(version: Version, files: FileSet) -> tuple[str, str]:
    """The HTML for the page, and the text for search."""
    if not version.readme_path:
        return "", ""

    resolve = _resolver(version, files, version.readme_path)
    html = markdown.render(
        escape_controls(files[version.readme_path].text), resolve, demote_headings=True
    )
    return html, markdown.plain_text(html)[:SEARCHED_CHARACTERS]


def render_release_notes(version: Version, files: FileSet) -> str:
    """The entry that its changelog has for the version itself."""
    path = changelog.path_among(files)
    entry = changelog.entry_for(files[path].text, version.number) if path else None
    return _render_entry(entry, _resolver(version, files, path)) if path and entry else ""


def release_notes_since(old: Version, new: Version) -> list[tuple[str, str]]:
    """Each number and its HTML. One file is read, however many versions lie between."""
    paths = set(new.files.values_list("path", flat=True))
    if not (path := changelog.path_among(paths)):
        return []
    text, resolve = new.files.get(path=path).load().text, _resolver(new, paths, path)
    entries = changelog.entries_between(text, old.number, new.number)
    return [(entry.version, _render_entry(entry, resolve)) for entry in entries]


def _render_entry(entry: changelog.Entry, resolve: markdown.Resolver) -> str:
    return markdown.render(entry.text, resolve, demote_headings=True, anchors=False)


def _resolver(version: Version, paths: Collection[str], document: str) -> markdown.Resolver:
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}

    def resolve(link: str, is_image: bool) -> str | None:
        path = _package_path(version, document, link)
        if path in paths:
            return version.raw_url(path) if is_image else version.file_url(path)
        if path in folders and not is_image:
            return version.get_absolute_url() + "#Files"
        return source_url(version, path)

    return resolve


def source_url(version: Version, path: str = ".") -> str | None:
    """Where the repository shows a path of the package, at the pinned commit."""
    path = posixpath.normpath(posixpath.join(version.source_directory, path))
    if not version.source_repository or path.split("/")[0] == "..":
        return None
    repository = version.source_repository.removesuffix(".git")
    blob = _BLOB_PATHS.get(urlsplit(repository).hostname or "", "blob")
    return f"{repository}/{blob}/{version.source_commit}/{quote(path)}".removesuffix("/.")


def _package_path(version: Version, document: str, link: str) -> str:
    if link.startswith("/"):  # from the repository's root, as on GitHub
        directory = version.source_directory or version.manifest.get("repositoryDirectory") or ""
        return posixpath.relpath(link, posixpath.join("/", directory))
    return posixpath.normpath(posixpath.join(posixpath.dirname(document), link))
