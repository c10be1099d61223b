"""A picture drawn straight into palette indices, which is what makes cards quick and small.

Each colour has a ramp of shades, from the near-white surface up to its full strength. Everything
stands on that surface or close to it, so antialiasing is a matter of picking a shade.
"""

import io
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from marketplace.core.drawing import fonts, masks
from marketplace.core.drawing.geometry import Box, Point, bounds
from marketplace.core.drawing.shapes import COLOURS
from marketplace.core.drawing.typeset import Font, advances, run_width

SOLID = 15  # the strongest shade
_RAMPS = {name: number * (SOLID + 1) for number, name in enumerate(COLOURS)}


class Sprite(NamedTuple):
    indices: NDArray[np.uint8]
    cover: NDArray[np.bool_]


class Canvas:
    def __init__(self, indices: NDArray[np.uint8]) -> None:
        self._indices = indices
        self._emoji: list[tuple[Image.Image, tuple[int, int]]] = []

    @classmethod
    def blank(cls, width: int, height: int, colour: str) -> "Canvas":
        return cls(np.full((height, width), _RAMPS[colour] + SOLID, np.uint8))

    def copy(self) -> "Canvas":
        return Canvas(self._indices.copy())

    def paste(self, sprite: Sprite, left: int, top: int) -> None:
        indices, cover = sprite
        high, wide = indices.shape
        area = self._indices[top : top + high, left : left + wide]
        if left < 0 or top < 0 or area.shape != indices.shape:  # it overhangs an edge
            area = self._area(left, top, left + wide, top + high)
            part = np.s_[max(-top, 0) :, max(-left, 0) :], np.s_[: area.shape[0], : area.shape[1]]
            indices, cover = indices[part[0]][part[1]], cover[part[0]][part[1]]
        np.copyto(area, indices, where=cover)

    def _area(self, left: int, top: int, right: int, bottom: int) -> NDArray[np.uint8]:
        return self._indices[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]

    def rect(
        self, box: Box, radius: float, colour: str, fill: int, stroke: int, border: int
    ) -> None:
        """A rounded rectangle, with `fill` and `stroke` as shades of one colour."""
        left, top, right, bottom = map(round, box)
        r = max(min(round(radius), (right - left) // 2, (bottom - top) // 2), border)
        for shade, inset in ((stroke, 0), (fill, border)):
            for dx, dy in ((r, inset), (inset, r)):
                area = self._area(left + dx, top + dy, right - dx, bottom - dy)
                area.fill(_RAMPS[colour] + shade)
        places = (left, top), (right - r, top), (left, bottom - r), (right - r, bottom - r)
        for corner, (x, y) in zip(_corners(r, border, colour, fill, stroke), places, strict=True):
            self.paste(corner, x, y)

    def arrow(
        self, lines: list[list[Point]], head: Sequence[Point], weight: float, colour: str
    ) -> None:
        box = bounds([point for line in lines for point in line] + list(head))
        left, top = math.floor(box.left - weight), math.floor(box.top - weight)
        wide, high = math.ceil(box.right + weight) - left, math.ceil(box.bottom + weight) - top
        sketch = masks.Sketch(left, top, wide, high)
        for line in lines:
            sketch.line(line, weight)
        sketch.polygon(head)
        self.paste(tinted(sketch.mask(), colour), left, top)

    def text(self, text: str, x: float, y: float, font: Font, colour: str, on: str = "") -> None:
        """One line, from its baseline. With `on`, it is cut out of that solid colour."""
        baseline = round(y)
        if fonts.is_simple(text, font.face):
            for character, advance in zip(text, advances(text, font.face), strict=True):
                pixel, half = divmod(round(x * 2), 2)
                sprite, dx, dy = _glyph(character, font, half, on or colour, bool(on))
                self.paste(sprite, pixel + dx, baseline + dy)
                x += advance * font.size
            return
        for run in fonts.runs(text, font.face):
            if run.file:
                image, dx, dy = masks.run(run, font.size)
                if image.mode == "RGBA":
                    self._emoji.append((image, (round(x) + dx, baseline + dy)))
                else:
                    self.paste(tinted(image, colour), round(x) + dx, baseline + dy)
            x += run_width(run) * font.size

    def png(self) -> bytes:
        image = Image.fromarray(self._indices)
        image.putpalette(_palette())
        if self._emoji:
            image = image.convert("RGB")  # their colours are not in the palette
        for picture, place in self._emoji:
            image.paste(picture, place, picture)
        output = io.BytesIO()
        image.save(output, "PNG", compress_level=3)
        return output.getvalue()


def tinted(mask: Image.Image, colour: str, cut_out: bool = False) -> Sprite:
    return Sprite(np.asarray(mask.point(_shades(colour, cut_out))), np.asarray(mask) > 16)


@cache
def _shades(colour: str, cut_out: bool) -> list[int]:
    table = [_RAMPS[colour] + round(value * SOLID / 255) for value in range(256)]
    return table[::-1] if cut_out else table


@lru_cache(maxsize=8192)
def _glyph(text: str, font: Font, half: int, colour: str, cut_out: bool) -> tuple[Sprite, int, int]:
    mask, dx, dy = masks.glyph(text, font, half / 2)
    # Six shades are enough for smooth type, which is most of a card's bytes.
    return tinted(mask.point(lambda value: round(value / 51) * 51), colour, cut_out), dx, dy


@lru_cache(maxsize=1024)
def _corners(radius: int, border: int, colour: str, fill: int, stroke: int) -> list[Sprite]:
    strength, cover = masks.disc(radius, border, fill * 255 // SOLID, stroke * 255 // SOLID)
    indices, covered = tinted(strength, colour).indices, np.asarray(cover) > 48
    quarters = [np.s_[y : y + radius, x : x + radius] for y in (0, radius) for x in (0, radius)]
    return [Sprite(indices[quarter], covered[quarter]) for quarter in quarters]


@cache
def _palette() -> bytes:
    surface = ImageColor.getrgb(COLOURS["surface"])
    return bytes(
        round(light + (full - light) * shade / SOLID)
        for colour in COLOURS.values()
        for shade in range(SOLID + 1)
        for light, full in zip(surface, ImageColor.getrgb(colour), strict=True)
    )
