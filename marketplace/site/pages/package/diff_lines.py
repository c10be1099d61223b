"""Diffs as HTML, up to a page's limits. A child process runs this, so it imports no models."""

from html import escape

from django.utils.safestring import SafeString, mark_safe

from marketplace.core.base.diff import FileDiff, Line, diff_files
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.text import escape_controls

SHOWN_LINES = 5_000
SHOWN_CHARACTERS = 500_000

ShownDiff = tuple[FileDiff, SafeString | None]  # with its lines, if there is room for them


class UnloadedFile(File):
    """Holds a file's checksum in place of its content: enough to tell that it changed or moved."""


def shown_diffs(old: FileSet, new: FileSet) -> list[ShownDiff]:
    shown: list[ShownDiff] = []
    lines_left, characters_left = SHOWN_LINES, SHOWN_CHARACTERS
    for diff in diff_files(old, new):
        is_unloaded = any(isinstance(file, UnloadedFile) for file in (diff.old, diff.new))
        if diff.binary or is_unloaded or diff.additions + diff.deletions > lines_left:
            shown.append((diff, None))
            continue
        lines = [line for hunk in diff.hunks for line in hunk.lines]
        characters = sum(len(line.text) for line in lines)
        if len(lines) > lines_left or characters > characters_left:
            shown.append((diff, None))
            continue
        lines_left, characters_left = lines_left - len(lines), characters_left - characters
        shown.append((diff, _html(diff)))
    return shown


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
