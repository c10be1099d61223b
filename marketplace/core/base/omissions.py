"""Telling an author of a file that they would expect to be published, and that is not."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from marketplace.core.base import documents, limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, warning
from marketplace.core.base.paths import path_problem
from marketplace.core.base.secrets import is_credentials_file
from marketplace.core.base.source import FolderEntry, Source
from marketplace.core.base.text import quoted

_INSTALLED = ("/node_modules", "/vendor", "/.venv", "/.git")


def left_out(path: str, why: str, advice: str) -> Finding:
    return warning("file-not-published", f"{quoted(path)} is not published: {why}. {advice}.", path)


def check_documents(source: Source, folder: str, published: Collection[str]) -> Iterator[Finding]:
    """A README, changelog or licence in this folder, where the package gets none of its kind."""
    for is_kind in (documents.is_readme, documents.is_changelog, documents.is_licence):
        if not any(is_kind(path.rpartition("/")[2]) for path in published):
            here = (path for path in source.entries(folder) if is_kind(path.rpartition("/")[2]))
            yield from check_expected(source, here)


def check_expected(source: Source, unpublished: Iterable[str]) -> Iterator[Finding]:
    """Why each is left out, if it is a link or git ignores it."""
    paths = sorted(unpublished)
    ignored = source.ignored([path for path in paths if source.is_file(path)])
    for path in paths:
        if path in ignored:
            yield left_out(path, "git ignores it", "To publish it, add it with `git add --force`")
        elif source.find(path) == FolderEntry("special"):
            yield left_out(path, "it is a link", "Put the real file in its place")


def unpublished_under(
    source: Source,
    top: str,
    published: Collection[str],
    skip: Callable[[str], object] = lambda path: False,
) -> list[str]:
    """The files under a folder that are left out, but for keys and installed libraries."""
    found = source.walk(
        top,
        skip=lambda path: path.endswith(_INSTALLED) or path_problem(path) or skip(path),
        use_gitignore=False,
    )
    files = (path for path, entry, _ in islice(found, 2 * limits.FILES) if entry.kind == "file")
    return [path for path in files if path not in published and not is_credentials_file(path)]


def not_on_purpose(paths: list[str], published: FileSet) -> list[str]:
    """Those that the package's own .gitignore files do not hide, as a project's `lib/` may."""
    if not paths:
        return []
    from marketplace.core.base.git.ignoring import ignore_test  # dulwich is slow to load

    is_hidden = ignore_test(published)
    return [path for path in paths if not is_hidden(path)]
