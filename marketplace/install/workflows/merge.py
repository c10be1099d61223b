"""Merging two edits of a text, line by line, as git does."""

from codecs import BOM_UTF8
from collections.abc import Iterator

from marketplace.core.base.diff import matches, plain, split_lines
from marketplace.core.base.files import File

Lines = list[bytes]
_Region = tuple[Lines, Lines]  # ours and theirs: equal where they agree, or else a conflict


def merge(base: File | None, ours: File, theirs: File, label: str) -> tuple[bytes, int]:
    """The merged text, saved as ours was, and its number of conflicts.

    Without a base there is no telling who changed what, so every difference is a conflict.
    """
    mine, yours = (split_lines(plain(file).content) for file in (ours, theirs))
    if base is None:
        regions = _two_way(mine, yours)
    else:
        regions = _three_way(split_lines(plain(base).content), mine, yours)
    lines, conflicts = [], 0
    for left, right in regions:
        if left == right:
            lines += left
        else:
            conflicts += 1
            lines += [b"<<<<<<< yours\n", *_ended(left), b"=======\n", *_ended(right)]
            lines.append(f">>>>>>> {label}\n".encode())
    text = b"".join(lines)
    if ours.content.count(b"\r\n") * 2 > ours.content.count(b"\n"):
        text = text.replace(b"\n", b"\r\n")
    return BOM_UTF8 * ours.content.startswith(BOM_UTF8) + text, conflicts


def _three_way(base: Lines, ours: Lines, theirs: Lines) -> Iterator[_Region]:
    """Between lines that both sides kept, take the side that changed."""
    in_ours, in_theirs = _kept(base, ours), _kept(base, theirs)
    kept = [(at, i, in_theirs[at]) for at, i in in_ours.items() if at in in_theirs]
    b = o = t = 0
    for next_b, next_o, next_t in [*kept, (len(base), len(ours), len(theirs))]:
        was, left, right = base[b:next_b], ours[o:next_o], theirs[t:next_t]
        if was in (left, right):
            changed = right if left == was else left
            yield changed, changed
        else:
            yield from _two_way(left, right)
        yield base[next_b : next_b + 1], base[next_b : next_b + 1]
        b, o, t = next_b + 1, next_o + 1, next_t + 1


def _two_way(ours: Lines, theirs: Lines) -> Iterator[_Region]:
    o = t = 0
    for i, j, size in matches(ours, theirs):
        yield ours[o:i], theirs[t:j]
        yield ours[i : i + size], theirs[j : j + size]
        o, t = i + size, j + size


def _kept(base: Lines, edited: Lines) -> dict[int, int]:
    return {i + n: j + n for i, j, size in matches(base, edited) for n in range(size)}


def _ended(lines: Lines) -> Lines:
    return [line if line.endswith(b"\n") else line + b"\n" for line in lines]
