"""How two sets of files differ. The command line and the compare page both show this."""

import io
from bisect import bisect_left
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

from marketplace.core.base import limits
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


# An exact comparison takes a bit of memory for each pair of lines. Past this, a stretch with no
# unique line in common counts as replaced whole: a longer diff, but never a wrong one.
_EXACT_PAIRS = 200_000_000

Match = tuple[int, int, int]  # where it starts in the old, where in the new, and its length


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """The shared runs in order, ended by an empty one, as difflib's matching blocks are."""
    if not old or not new:
        return [(len(old), len(new), 0)]
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new))
    runs: list[Match] = []
    for i, j, size in _pieces(a, b):
        if runs and (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]) == (i, j):
            runs[-1] = (runs[-1][0], runs[-1][1], runs[-1][2] + size)
        elif size:
            runs.append((i, j, size))
    return [*runs, (len(a), len(b), 0)]


def _pieces(a: list[int], b: list[int]) -> Iterator[Match]:
    i = j = 0
    for next_i, next_j in [*_anchors(a, b), (len(a), len(b))]:
        if i < next_i and j < next_j:
            yield from ((i + x, j + y, n) for x, y, n in _between(a[i:next_i], b[j:next_j]))
        yield next_i, next_j, int(next_i < len(a))
        i, j = next_i + 1, next_j + 1


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The longest chain of lines that occur once in each text, in the same order (patience)."""
    in_a, in_b = Counter(a), Counter(b)
    place = {line: j for j, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    pairs = [(i, place[line]) for i, line in enumerate(a) if line in place]
    piles: list[int] = []
    heights = []
    for _, j in pairs:
        heights.append(height := bisect_left(piles, j))
        piles[height : height + 1] = [j]
    chain: list[tuple[int, int]] = []
    for pair, height in zip(reversed(pairs), reversed(heights), strict=True):
        if height == len(piles) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _between(a: list[int], b: list[int]) -> Iterator[Match]:
    # Imported late: an install with nothing to compare does not pay for the load.
    from rapidfuzz.distance import LCSseq, Postfix, Prefix

    head = Prefix.similarity(a, b)
    tail = Postfix.similarity(a[head:], b[head:])
    yield 0, 0, head
    middle_a, middle_b = a[head : len(a) - tail], b[head : len(b) - tail]
    if 0 < len(middle_a) * len(middle_b) <= _EXACT_PAIRS:
        for block in LCSseq.editops(middle_a, middle_b).as_matching_blocks():
            yield head + block.a, head + block.b, block.size
    yield len(a) - tail, len(b) - tail, tail
