"""A version's README as HTML, with its relative links pointing at that version."""

import posixpath
from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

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

    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents[:-1]}

    def resolve(link: str, is_image: bool) -> str | None:
        path = _package_path(version, link)
        if path in files:
            return version.raw_url(path) if is_image else version.file_url(path)
        if path in folders and not is_image:
            return version.get_absolute_url() + "#Files"
        return source_url(version, path)

    html = markdown.render(
        escape_controls(files[version.readme_path].text), resolve, demote_headings=True
    )
    return html, markdown.plain_text(html)[:SEARCHED_CHARACTERS]


def source_url(version: Version, path: str = ".") -> str | None:
    """Where the repository shows a path of the package, at the pinned commit."""
    path = posixpath.normpath(posixpath.join(version.source_directory, path))
    if not version.source_repository or path.split("/")[0] == "..":
        return None
    repository = version.source_repository.removesuffix(".git")
    blob = _BLOB_PATHS.get(urlsplit(repository).hostname or "", "blob")
    return f"{repository}/{blob}/{version.source_commit}/{quote(path)}".removesuffix("/.")


def _package_path(version: Version, link: str) -> str:
    if link.startswith("/"):  # from the repository's root, as on GitHub
        directory = version.source_directory or version.manifest.get("repositoryDirectory") or ""
        return posixpath.relpath(link, posixpath.join("/", directory))
    return posixpath.normpath(posixpath.join(posixpath.dirname(version.readme_path), link))
