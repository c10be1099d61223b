"""An uploaded archive as a source. One of a repository is read as its commit would be."""

import io
import os
import unicodedata
from collections.abc import Callable

from dulwich.index import read_index

from marketplace.core.base import limits
from marketplace.core.base.archives import Archive, check_name, read_archive, too_many_files
from marketplace.core.base.checked import refusal
from marketplace.core.base.findings import error
from marketplace.core.base.git.ignoring import ignore_test
from marketplace.core.base.source import Commit, Upload, not_a_regular_file
from marketplace.core.decks.manifest import MANIFEST_NAMES
from marketplace.core.workflows.layout import MANIFEST
from marketplace.core.workflows.locating import package_directory


def open_upload(packed: bytes, is_zip: bool) -> Upload | Commit:
    archive = read_archive(packed, is_zip)
    tops = {path.partition("/")[0] for path in archive.paths}
    tracked = _tracked(archive)
    archive = _composed(archive, tracked)
    is_hidden = ignore_test(archive.files, archive.files.get(".git/info/exclude"))
    # Everything in an archive that git made is tracked, whatever the rules say.
    untracked = () if archive.is_exported else archive.paths - tracked
    ignored = {path for path in untracked if not _is_gits(path) and is_hidden(path)}
    archive = archive.renamed(lambda path: None if _is_gits(path) else path)
    if archive.is_exported or tops & {".git", ".gitignore"}:
        return _as_commit(archive, ignored)
    for path in sorted(archive.paths - ignored):
        check_name(path)
    # A frame's .gitignore is for the projects made from it, and may name files that it ships.
    ignored = {path for path in ignored if not path.startswith("template/")}
    if links := archive.links - ignored:
        raise refusal([not_a_regular_file(min(links))])
    if len(archive.paths - ignored) > limits.FILES:
        raise too_many_files(limits.FILES)
    return Upload(archive.files, archive.links, ignored)


def _as_commit(archive: Archive, ignored: set[str]) -> Commit:
    directory = package_directory(
        archive.files.get,
        any(path.lower() in (MANIFEST, *MANIFEST_NAMES) for path in archive.paths),
        lambda: sorted(p for p in archive.files.keys() - ignored if p.endswith(f"/{MANIFEST}")),
        "Upload one of these folders",
    )
    inside = _inside(f"{directory}/" if directory else "")
    package = archive.renamed(inside)
    return Commit(package.files, package.links, {*filter(None, map(inside, ignored))})


def _inside(prefix: str) -> Callable[[str], str | None]:
    return lambda path: path.removeprefix(prefix) if path.startswith(prefix) else None


def _is_gits(path: str) -> bool:
    return path.partition("/")[0] == ".git"


def _tracked(archive: Archive) -> set[str]:
    """No rule hides a file that is in git's index."""
    if not (index := archive.files.get(".git/index")):
        return set()
    try:
        return {os.fsdecode(entry.name) for entry in read_index(io.BytesIO(index.content))}
    except MemoryError:
        raise
    except Exception:  # dulwich fails in many ways
        message = "The archive's .git/index cannot be read. Pack it again without .git."
        raise refusal([error("bad-archive", message)]) from None


def _composed(archive: Archive, tracked: set[str]) -> Archive:
    """macOS packs "é" as "e" and an accent, where git and the manifest have one character."""
    manifest = archive.files.get(MANIFEST)
    listed, paths = manifest.text if manifest else "", archive.paths

    def spelling(path: str) -> str:
        composed = unicodedata.normalize("NFC", path)
        is_meant = composed not in paths and (composed in tracked or f'"{composed}"' in listed)
        return composed if is_meant else path

    return archive.renamed(spelling)
