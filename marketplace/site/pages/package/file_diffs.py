"""How two versions' files differ, reading no more of them than a page can show."""

from collections import Counter
from collections.abc import Iterator

from marketplace.core.base.diff import FileDiff, diff_files
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.limits import DIFFED_BYTES, MIB
from marketplace.site.catalog.models import Blob, StoredFile, Version

# Beyond either, the remaining files are named and linked, but their lines are not shown.
SHOWN_LINES = 5_000
READ_BYTES = 4 * MIB


class _Unread(File):
    """Holds a file's checksum in place of its content: enough to tell that it changed or moved."""


def file_diffs(old: Version, new: Version) -> Iterator[tuple[FileDiff, bool]]:
    """Each diff, and whether there is room to show its lines."""
    before, after = list(old.files.all()), list(new.files.all())
    same = set(map(_identity, before)) & set(map(_identity, after))
    before, after = ([f for f in side if _identity(f) not in same] for side in (before, after))
    blobs = Blob.objects.in_bulk(list(_smallest([*before, *after])))
    lines_left = SHOWN_LINES
    for diff in diff_files(_file_set(before, blobs), _file_set(after, blobs)):
        sides = [file for file in (diff.old, diff.new) if file]
        if diff.binary or any(isinstance(file, _Unread) for file in sides):
            yield diff, False
            continue
        lines = sum(len(hunk.lines) for hunk in diff.hunks)
        fits = lines <= lines_left
        lines_left -= lines if fits else 0
        yield diff, fits


def _identity(file: StoredFile) -> tuple[str, str, bool]:
    return file.path, file.blob_id, file.executable


def _smallest(files: list[StoredFile]) -> Iterator[str]:
    """Their checksums, for as many as may be read. One that several files hold counts for each."""
    sizes: Counter[str] = Counter()
    for file in files:
        if file.size <= DIFFED_BYTES:
            sizes[file.blob_id] += file.size
    bytes_left = READ_BYTES
    for checksum, size in reversed(sizes.most_common()):
        if (bytes_left := bytes_left - size) >= 0:
            yield checksum


def _file_set(files: list[StoredFile], blobs: dict[str, Blob]) -> FileSet:
    return {
        file.path: File(bytes(blobs[file.blob_id].content), file.executable)
        if file.blob_id in blobs
        else _Unread(file.blob_id.encode(), file.executable)
        for file in files
    }
