"""The changed files of a comparison page, with as many of their lines as its limits allow."""

from collections import Counter
from collections.abc import Iterator
from html import escape

from django.utils.safestring import SafeString, mark_safe

from marketplace.core.base import limits
from marketplace.core.base.diff import FileDiff, Line, diff_files
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import StoredFile, Version

# Beyond any of these, the remaining files are named and linked, but their lines are not shown.
READ_BYTES = 4 * limits.MIB
READ_LINES = 60_000
SHOWN_LINES = 5_000
SHOWN_CHARACTERS = 500_000
LIMITS = (
    f"A page compares up to {READ_LINES:,} lines or {READ_BYTES // limits.MIB} MiB, in files of "
    f"up to {limits.DIFFED_BYTES // limits.MIB} MiB, and shows up to {SHOWN_LINES:,} lines or "
    f"{SHOWN_CHARACTERS:,} characters."
)


class _UnloadedFile(File):
    """Holds a file's checksum in place of its content: enough to tell that it changed or moved."""


def file_diffs(old: Version | None, new: Version) -> Iterator[tuple[FileDiff, SafeString | None]]:
    """Each diff, with its lines as HTML if there is room for them. With no `old`, all is added."""
    before, after = list(old.files.all() if old else ()), list(new.files.all())
    same = set(map(_identity, before)) & set(map(_identity, after))
    before, after = ([f for f in side if _identity(f) not in same] for side in (before, after))
    contents = dict(_smallest([*before, *after]))
    lines_left, characters_left = SHOWN_LINES, SHOWN_CHARACTERS
    for diff in diff_files(_file_set(before, contents), _file_set(after, contents)):
        is_unloaded = any(isinstance(file, _UnloadedFile) for file in (diff.old, diff.new))
        if diff.binary or is_unloaded or diff.additions + diff.deletions > lines_left:
            yield diff, None
            continue
        lines = [line for hunk in diff.hunks for line in hunk.lines]
        characters = sum(len(line.text) for line in lines)
        if len(lines) > lines_left or characters > characters_left:
            yield diff, None
            continue
        lines_left, characters_left = lines_left - len(lines), characters_left - characters
        yield diff, _html(diff)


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
        else _UnloadedFile(file.blob_id.encode(), file.executable)
        for file in files
    }


def _html(diff: FileDiff) -> SafeString:
    """Not in the template, which takes twenty times as long over a line."""
    hunks = (
        f'<span class="hunk">{hunk.header}</span>' + "".join(map(_line, hunk.lines))
        for hunk in diff.hunks
    )
    return mark_safe("".join(hunks))


def _line(line: Line) -> str:
    numbers = (line.old_number, line.new_number)
    gutter = "".join(f'<i aria-hidden="true">{number or ""}</i>' for number in numbers)
    text = escape(escape_controls(line.text))
    if not line.ending:
        text += " <small>(no final newline)</small>"
    elif line.kind != "context" and line.ending == "\r\n":
        text += " <small>CRLF</small>"
    return f'<span class="{line.kind}">{gutter}<span>{line.sign} {text}</span></span>'
