"""How two sets of files differ. The command line and the compare page both show this."""

import io
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

from marketplace.core.base import limits
from marketplace.core.base.alignment import matches
from marketplace.core.base.files import File, FileSet

CONTEXT = 3
_SIMILAR = 0.5  # the share of lines that an edited file keeps, to count as renamed
_RENAME_WORK = 2_000_000  # line comparisons to spend on finding such files

Status = Literal["added", "removed", "changed", "renamed"]
_Edit = tuple[range, range]  # old lines, and the new lines in their place


@dataclass(frozen=True)
class Line:
    kind: Literal["context", "added", "removed"]
    text: str  # without its line ending, and not yet safe to print
    old_number: int | None
    new_number: int | None
    ending: str = "\n"  # "\r\n", or "" on a last line that has none

    @property
    def sign(self) -> str:
        return {"context": " ", "added": "+", "removed": "-"}[self.kind]


@dataclass(frozen=True)
class Hunk:
    header: str  # "@@ -1,4 +1,5 @@"
    lines: list[Line]


@dataclass(frozen=True)
class FileDiff:
    """Lines are compared only when `hunks`, `additions` or `deletions` is first read."""

    path: str
    old_path: str
    old: File | None
    new: File | None

    @property
    def status(self) -> Status:
        if not self.old or not self.new:
            return "added" if self.new else "removed"
        return "changed" if self.path == self.old_path else "renamed"

    @property
    def mode_changed(self) -> bool:
        return bool(self.old and self.new and self.old.executable != self.new.executable)

    @property
    def binary(self) -> bool:
        return any(is_binary(file) for file in (self.old, self.new) if file)

    @property
    def too_large(self) -> bool:
        return any(is_too_large(file) for file in (self.old, self.new) if file)

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Empty for a binary or too large file, and where only the name or mode changed."""
        old, new = self._lines()
        return [_hunk(old, new, edits) for edits in self._edits]

    @property
    def additions(self) -> int:
        return sum(len(added) for edits in self._edits for _, added in edits)

    @property
    def deletions(self) -> int:
        return sum(len(removed) for edits in self._edits for removed, _ in edits)

    @cached_property
    def _edits(self) -> list[list[_Edit]]:
        return _nearby_edits(*self._lines())

    def _lines(self) -> list[list[bytes]]:
        shown = not self.binary and not self.too_large
        return [
            split_lines(file.content) if file and shown else [] for file in (self.old, self.new)
        ]


def diff_files(old: FileSet, new: FileSet) -> list[FileDiff]:
    """Every file that differs, in order of path."""
    moved = renames(old, new)
    source = {path: old_path for old_path, path in moved.items()}
    found = []
    for path in sorted((old.keys() - moved.keys()) | new.keys()):
        old_path = source.get(path, path)
        if old_path != path or old.get(path) != new.get(path):
            found.append(FileDiff(path, old_path, old.get(old_path), new.get(path)))
    return found


def renames(old: FileSet, new: FileSet) -> dict[str, str]:
    """The new path of each file that moved, as it was or with most of its lines."""
    gone = {path: old[path] for path in sorted(old.keys() - new.keys()) if old[path].content}
    come = {path: new[path] for path in sorted(new.keys() - old.keys()) if new[path].content}
    by_content = defaultdict(list)
    for path, file in come.items():
        by_content[file.sha256].append(path)
    moved = {}
    for path, file in list(gone.items()):
        if twins := by_content[file.sha256]:
            moved[path] = twins.pop(0)
            del gone[path], come[moved[path]]
    for _, old_path, path in sorted(_similar(gone, come)):
        if old_path not in moved and path in come:
            moved[old_path] = path
            del come[path]
    return moved


def is_binary(file: File) -> bool:
    return b"\0" in file.content


def is_too_large(file: File) -> bool:
    return len(file.content) > limits.DIFFED_BYTES


def plain(file: File) -> File:
    """Text with LF line endings and no byte-order mark, however git or an editor saved it."""
    if is_binary(file):
        return file
    return File(file.content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"), file.executable)


def split_lines(content: bytes) -> list[bytes]:
    """With their endings. As in git, only a line feed ends a line."""
    return io.BytesIO(content).readlines()


def _similar(gone: FileSet, come: FileSet) -> Iterator[tuple[float, str, str]]:
    if not gone or not come:
        return
    work = 0
    for (old_path, a), (path, b) in product(_line_sets(gone), _line_sets(come)):
        if (work := work + 10 + min(len(a), len(b))) > _RENAME_WORK:
            return
        if (share := len(a & b) / max(len(a), len(b), 1)) >= _SIMILAR:
            yield -share, old_path, path


def _line_sets(files: FileSet) -> Iterator[tuple[str, set[bytes]]]:
    for path, file in files.items():
        if not is_binary(file) and not is_too_large(file):
            yield path, set(file.content.splitlines()) - {b""}


def _nearby_edits(old: list[bytes], new: list[bytes]) -> list[list[_Edit]]:
    """The edits, grouped where their context would touch."""
    groups: list[list[_Edit]] = []
    i = j = 0
    for next_i, next_j, size in matches(old, new):
        if (i, j) != (next_i, next_j):
            if not groups or i - groups[-1][-1][0].stop > 2 * CONTEXT:
                groups.append([])
            groups[-1].append((range(i, next_i), range(j, next_j)))
        i, j = next_i + size, next_j + size
    return groups


def _hunk(old: list[bytes], new: list[bytes], edits: list[_Edit]) -> Hunk:
    start = at = max(edits[0][0].start - CONTEXT, 0)
    stop = min(edits[-1][0].stop + CONTEXT, len(old))
    new_start = start + edits[0][1].start - edits[0][0].start
    new_stop = stop + edits[-1][1].stop - edits[-1][0].stop
    lines = []
    for removed, added in [*edits, (range(stop, stop), range(new_stop, new_stop))]:
        shift = added.start - removed.start
        lines += [_line(old[i], i + 1, i + shift + 1) for i in range(at, removed.start)]
        lines += [_line(old[i], i + 1, None) for i in removed]
        lines += [_line(new[j], None, j + 1) for j in added]
        at = removed.stop
    return Hunk(f"@@ -{_span(start, stop)} +{_span(new_start, new_stop)} @@", lines)


def _span(start: int, stop: int) -> str:
    return f"{start + 1 if stop > start else start},{stop - start}"


def _line(raw: bytes, old_number: int | None, new_number: int | None) -> Line:
    text = raw.decode(errors="replace")
    ending = next(ending for ending in ("\r\n", "\n", "") if text.endswith(ending))
    text = text.removesuffix(ending)
    if old_number and new_number:
        return Line("context", text, old_number, new_number, ending)
    return Line("added" if new_number else "removed", text, old_number, new_number, ending)
