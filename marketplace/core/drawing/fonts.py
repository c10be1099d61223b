"""Which font draws which part of a text. Pillow has no fallback of its own."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from fontTools.ttLib import TTFont
from PIL import ImageFont, features

from marketplace.resources import FONTS

Face = Literal["regular", "semibold", "display", "mono"]

FILES: dict[Face, Path] = {
    "regular": FONTS / "inter-regular.ttf",
    "semibold": FONTS / "inter-semibold.ttf",
    "display": FONTS / "inter-display-bold.ttf",
    "mono": FONTS / "jetbrains-mono-regular.ttf",
}
EMOJI_FILE = "NotoColorEmoji.ttf"
EMOJI_SIZE = 109  # a bitmap font: this is its only size
CAN_SHAPE = bool(features.check("raqm"))

_SYSTEM_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts")
_EAST_ASIAN = ("CJK", "HANGUL", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")
_JOINER, _AS_EMOJI = "\u200d", "\ufe0f"


class Run(NamedTuple):
    text: str
    file: Path | None  # None where no font has these characters
    right_to_left: bool


@lru_cache(maxsize=128)
def load(file: Path, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


def is_simple(text: str, face: Face) -> bool:
    """Whether the face draws this text alone, one glyph after another."""
    return _simple_characters(face).issuperset(text)


def can_draw(text: str, face: Face) -> bool:
    return is_simple(text, face) or all(run.file for run in runs(text, face))


def without_missing_symbols(text: str, face: Face) -> str:
    """The words of a text say the same without an emoji that no font has."""
    if is_simple(text, face):
        return text
    kept = (piece for piece in clusters(text) if _is_of_word(piece) or _file_for(piece, face))
    return " ".join("".join(kept).split())


def clusters(text: str) -> Iterator[str]:
    """Characters as a reader counts them: each with its marks, and joined emoji as one."""
    cluster = ""
    for character in text:
        if cluster and not _continues(cluster, character):
            yield cluster
            cluster = ""
        cluster += character
    if cluster:
        yield cluster


def runs(text: str, face: Face) -> list[Run]:
    """Split a line by font and direction, in the order seen from left to right."""
    pieces = list(clusters(text))
    starts_backwards = is_right_to_left(text)
    backwards = _directions(pieces, starts_backwards)
    files = [_file_for(piece, face) for piece in pieces]
    found = [
        Run("".join(piece for piece, _, _ in group), *key)
        for key, group in groupby(zip(pieces, files, backwards, strict=True), lambda p: p[1:])
    ]
    spans = [
        list(span)[:: -1 if right_to_left else 1]
        for right_to_left, span in groupby(found, lambda run: run.right_to_left)
    ]
    return [run for span in spans[:: -1 if starts_backwards else 1] for run in span]


def is_right_to_left(text: str) -> bool:
    classes = map(unicodedata.bidirectional, text)
    return next((kind != "L" for kind in classes if kind in ("L", "R", "AL")), False)


def _directions(pieces: list[str], line: bool) -> list[bool]:
    """Which pieces read right to left, given whether the line does."""
    classes = [unicodedata.bidirectional(piece[0]) for piece in pieces]
    own = [{"R": True, "AL": True, "L": False, "EN": False, "AN": False}.get(c) for c in classes]
    # A pair of brackets goes the way of the opening one, or both would face the same way.
    first_guess = _resolve_neutrals(own, line)
    opened = []
    for place, piece in enumerate(pieces):
        if piece in ("(", "[", "{"):
            opened.append(place)
        elif piece in (")", "]", "}") and opened:
            own[place] = first_guess[opened.pop()]
    return _resolve_neutrals(own, line)


def _resolve_neutrals(own: list[bool | None], line: bool) -> list[bool]:
    directions: list[bool] = []
    for direction, group in groupby(own):
        count = len(list(group))
        if direction is None:  # spaces and punctuation follow their neighbours, if those agree
            end = len(directions) + count
            between = directions and end < len(own) and directions[-1] == own[end]
            direction = directions[-1] if between else line
        directions += [direction] * count
    return directions


def _continues(cluster: str, character: str) -> bool:
    flag = len(cluster) == 1 and all("🇦" <= half <= "🇿" for half in (cluster, character))
    skin_tone = "\U0001f3fb" <= character <= "\U0001f3ff"
    attached = unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")
    return flag or skin_tone or attached or cluster[-1] == _JOINER


@lru_cache(maxsize=16384)
def _file_for(cluster: str, face: Face) -> Path | None:
    needed = {ord(character) for character in cluster if not _is_invisible(character)}
    own = [FILES[face], FILES["regular"]]
    if _AS_EMOJI not in cluster and (file := _first_covering(own, needed)):
        return file
    name = unicodedata.name(cluster[0], "")
    if unicodedata.category(cluster[0]) == "Co":
        return None  # private use: a font's glyph there is not what the author meant
    if not CAN_SHAPE and unicodedata.bidirectional(cluster[0]) in ("R", "AL"):
        return None  # it would come out backwards and unjoined
    script = "CJK" if name.startswith(_EAST_ASIAN) else name.partition(" ")[0].title()
    emoji = _AS_EMOJI in cluster or unicodedata.category(cluster[0]) in ("So", "Cn")
    likely = EMOJI_FILE if emoji else f"NotoSans{script}"
    others = sorted(installed(face in ("semibold", "display")), key=lambda f: likely not in f.name)
    return _first_covering(others + own, needed)


def _is_of_word(cluster: str) -> bool:
    return cluster[0].isalnum() and _AS_EMOJI not in cluster


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f"


def _first_covering(files: list[Path], needed: set[int]) -> Path | None:
    return next((file for file in files if needed <= _coverage(file)), None)


@cache
def installed(bold: bool) -> list[Path]:
    found = {f.name: f for folder in _SYSTEM_FOLDERS for f in Path(folder).rglob("Noto*.[ot]t[fc]")}
    names = sorted(name for name in found if name.startswith("NotoSans") and "-Regular." in name)
    files = [found.get(n.replace("-Regular", "-Bold") if bold else n, found[n]) for n in names]
    return files + ([found[EMOJI_FILE]] if EMOJI_FILE in found else [])


@cache
def _coverage(file: Path) -> frozenset[int]:
    with TTFont(file, fontNumber=0, lazy=True) as font:
        # Glyph names are slow to work out, and only the code points matter here.
        font.setGlyphOrder([str(number) for number in range(font["maxp"].numGlyphs)])
        return frozenset(font.getBestCmap() or ())


@cache
def _simple_characters(face: Face) -> frozenset[str]:
    characters = map(chr, _coverage(FILES[face]))
    return frozenset(c for c in characters if unicodedata.category(c) not in ("Mn", "Cf"))
