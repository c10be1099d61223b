"""Measuring text, and making it fit."""

import unicodedata
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from operator import add
from typing import NamedTuple

from marketplace.core.base.text import escape_controls
from marketplace.core.drawing import fonts

ELLIPSIS = "…"
_MEASURING_SIZE = 1000
_LONGEST = 400  # characters; more than any drawing has room for
_LONGEST_CLUSTER = 12  # a flag or a family fits; a tower of accents does not


class Font(NamedTuple):
    face: fonts.Face
    size: float


def one_line(text: str) -> str:
    """The start of a text, without line breaks or control characters."""
    return _tidied(text.strip()[:_LONGEST])


@lru_cache(maxsize=4096)
def _tidied(text: str) -> str:
    line = " ".join(escape_controls(text).split())
    if line.isascii():
        return line
    whole = fonts.clusters(unicodedata.normalize("NFC", line))
    return "".join(c if len(c) <= _LONGEST_CLUSTER else c[0] for c in whole)


@lru_cache(maxsize=4096)
def width(text: str, font: Font) -> float:
    if fonts.is_simple(text, font.face):
        return sum(advances(text, font.face)) * font.size
    return sum(run_width(run) for run in fonts.runs(text, font.face)) * font.size


def advances(text: str, face: fonts.Face) -> list[float]:
    """How far, in ems, the pen moves after each character of a simple text, with kerning."""
    return [_advance(pair, face) for pair in map(add, text, [*text[1:], ""])]


@lru_cache(maxsize=65536)
def _advance(pair: str, face: fonts.Face) -> float:
    font = fonts.load(fonts.FILES[face], _MEASURING_SIZE)
    return (font.getlength(pair) - font.getlength(pair[1:])) / _MEASURING_SIZE


@lru_cache(maxsize=4096)
def run_width(run: fonts.Run) -> float:
    """In ems."""
    if run.file is None:
        return len(run.text)  # a browser may still have a font for it
    size = fonts.EMOJI_SIZE if run.file.name == fonts.EMOJI_FILE else _MEASURING_SIZE
    return fonts.load(run.file, size).getlength(run.text) / size


def shorten(text: str, font: Font, room: float) -> str:
    """The text, or as much as fits before an ellipsis."""
    if width(text, font) <= room:
        return text
    end = _fitting(text, font, room - width(ELLIPSIS, font))
    if (space := text.rfind(" ", 0, end + 1)) > end * 0.8:
        end = space
    return text[:end].rstrip(" ,.;:") + ELLIPSIS


def wrap(text: str, font: Font, room: float, lines: int) -> list[str]:
    """Break at spaces where there is one near the edge, and shorten the last line."""
    if not text:
        return []
    if lines == 1:
        return [shorten(text, font, room)]
    end = _fitting(text, font, room)
    if end < len(text) and (space := text.rfind(" ", 0, end + 1)) > end // 2:
        end = space
    return [text[:end], *wrap(text[end:].lstrip(), font, room, lines - 1)]


def halves(text: str) -> tuple[str, ...]:
    """The text broken at the space nearest its middle, unless that would strand a short word."""
    spaces = [index for index in range(3, len(text) - 3) if text[index] == " "]
    if not spaces:
        return (text,)
    middle = min(spaces, key=lambda index: abs(2 * index + 1 - len(text)))
    return text[:middle], text[middle + 1 :]


def _fitting(text: str, font: Font, room: float) -> int:
    """How many characters fit."""
    if fonts.is_simple(text, font.face):
        return bisect_right(list(accumulate(advances(text, font.face))), room / font.size)
    ends = [0, *accumulate(map(len, fonts.clusters(text)))]
    return ends[max(bisect_right(ends, room, key=lambda end: width(text[:end], font)) - 1, 0)]
