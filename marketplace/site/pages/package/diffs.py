"""The changed files of a comparison page, with as many of their lines as its limits allow."""

from collections import Counter
from collections.abc import Iterator

from marketplace.core.base import limits
from marketplace.core.base.files import File, FileSet
from marketplace.site.catalog.models import StoredFile, Version
from marketplace.site.common.offloading import offloaded
from marketplace.site.pages.package.diff_lines import (
    SHOWN_CHARACTERS,
    SHOWN_LINES,
    ShownDiff,
    UnloadedFile,
    shown_diffs,
)

# Beyond any of these, the remaining files are named and linked, but their lines are not shown.
READ_BYTES = 4 * limits.MIB
READ_LINES = 60_000
LIMITS = (
    f"A page compares up to {READ_LINES:,} lines or {READ_BYTES // limits.MIB} MiB, in files of "
    f"up to {limits.DIFFED_BYTES // limits.MIB} MiB, and shows up to {SHOWN_LINES:,} lines or "
    f"{SHOWN_CHARACTERS:,} characters."
)


def file_diffs(old: Version | None, new: Version) -> list[ShownDiff]:
    """With no `old`, all is added. May raise `Busy`."""
    before, after = list(old.files.all() if old else ()), list(new.files.all())
    same = set(map(_identity, before)) & set(map(_identity, after))
    before, after = ([f for f in side if _identity(f) not in same] for side in (before, after))
    contents = dict(_smallest([*before, *after]))
    sides = _file_set(before, contents), _file_set(after, contents)
    size = sum(len(file.content) for side in sides for file in side.values())
    return offloaded(size, shown_diffs, *sides)


def _identity(file: StoredFile) -> tuple[str, str, bool]:
    return file.path, file.blob_id, file.executable


def _smallest(files: list[StoredFile]) -> Iterator[tuple[str, bytes]]:
    """The checksums and contents of the smallest files that fit. A shared blob counts each time."""
    uses = Counter(file.blob_id for file in files)
    wanted, bytes_left = [], READ_BYTES
    distinct = {file.blob_id: file for file in files if file.size <= limits.DIFFED_BYTES}
    for file in sorted(distinct.values(), key=lambda it: it.size * uses[it.blob_id]):
        if (bytes_left := bytes_left - file.size * uses[file.blob_id]) >= 0:
            wanted.append(file.pk)
    loaded = StoredFile.objects.select_related("blob").in_bulk(wanted)
    lines_left = READ_LINES
    for file in (loaded[pk] for pk in wanted):
        content = file.load().content
        # The search for renamed files splits at a lone carriage return too.
        lines = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
        if (cost := 0 if b"\0" in content else lines * uses[file.blob_id]) <= lines_left:
            lines_left -= cost
            yield file.blob_id, content


def _file_set(files: list[StoredFile], contents: dict[str, bytes]) -> FileSet:
    return {
        file.path: File(contents[file.blob_id], file.executable)
        if file.blob_id in contents
        else UnloadedFile(file.blob_id.encode(), file.executable)
        for file in files
    }
