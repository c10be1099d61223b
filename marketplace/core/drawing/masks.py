"""Antialiased masks. Pillow draws hard edges, so these are drawn large and then reduced."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import SVGPath, parse_path
from PIL import Image, ImageDraw

from marketplace.core.drawing import fonts
from marketplace.core.drawing.geometry import Point, flattened, towards
from marketplace.core.drawing.typeset import Font, run_width
from marketplace.resources import STATIC

FINE = 4  # samples per pixel, each way
_MASTER_SIZE = 240


class Sketch:
    """A mask to draw on, in the coordinates of the picture that it will be part of."""

    def __init__(self, left: int, top: int, width: int, height: int) -> None:
        self._left, self._top = left, top
        self._image = Image.new("L", (width * FINE, height * FINE))
        self._draw = ImageDraw.Draw(self._image)

    def line(self, points: Sequence[Point], weight: float, round_ends: bool = False) -> None:
        fine = self._fine(points)
        self._draw.line(fine, 255, round(weight * FINE))
        for point in fine if round_ends else ():
            self._draw.circle(point, weight * FINE / 2 - 0.5, 255)

    def polygon(self, points: Sequence[Point]) -> None:
        self._draw.polygon(self._fine(points), 255)

    def mask(self) -> Image.Image:
        return self._image.reduce(FINE)

    def _fine(self, points: Iterable[Point]) -> list[Point]:
        return [((x - self._left) * FINE, (y - self._top) * FINE) for x, y in points]


def dashes(points: Sequence[Point], dash: float, gap: float) -> list[list[Point]]:
    found = [[points[0]]]
    inked, remaining = True, dash
    for start, end in pairwise(points):
        while math.dist(start, end) > remaining:
            start = towards(start, end, remaining)
            if inked:
                found[-1].append(start)
            else:
                found.append([start])
            inked = not inked
            remaining = dash if inked else gap
        remaining -= math.dist(start, end)
        if inked:
            found[-1].append(end)
    return found


def disc(radius: int, border: int, fill: int, stroke: int) -> tuple[Image.Image, Image.Image]:
    """A bordered disc, as how strong its colour is, and as which pixels it covers."""
    side = 2 * radius * FINE
    strength, cover = Image.new("L", (side, side)), Image.new("L", (side, side))
    ImageDraw.Draw(strength).ellipse((0, 0, side - 1, side - 1), fill, stroke, border * FINE)
    ImageDraw.Draw(cover).ellipse((0, 0, side - 1, side - 1), 255)
    return strength.reduce(FINE), cover.reduce(FINE)


def glyph(character: str, font: Font, shift: float) -> tuple[Image.Image, int, int]:
    """A character moved right by part of a pixel, and its offset from the pen."""
    master, x, y = _master(character, font.face)
    step = _MASTER_SIZE / font.size
    left, top = math.floor(x / step + shift), math.floor(y / step)
    wide = math.ceil((x + master.width) / step + shift) - left
    high = math.ceil((y + master.height) / step) - top
    x0, y0 = round((left - shift) * step) - x, round(top * step) - y
    area = master.crop((x0, y0, x0 + round(wide * step), y0 + round(high * step)))
    return area.resize((wide, high), Image.Resampling.BOX), left, top


@lru_cache(maxsize=512)
def _master(character: str, face: fonts.Face) -> tuple[Image.Image, int, int]:
    """One large drawing of a character, from which every size is reduced."""
    font = fonts.load(fonts.FILES[face], _MASTER_SIZE)
    left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
    image = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(image).text((-left, -top), character, 255, font, "ls")
    return image, left, top


def run(part: fonts.Run, size: float) -> tuple[Image.Image, int, int]:
    """Shaped text and its offset from the pen: a mask, or for emoji a picture in RGBA."""
    assert part.file
    emoji = part.file.name == fonts.EMOJI_FILE
    left, top = -round(size / 4), -round(size * 1.15)
    box = math.ceil(run_width(part) * size) - 2 * left, round(size * 0.55) - top
    zoom = fonts.EMOJI_SIZE / size if emoji else 1
    image = Image.new("RGBA" if emoji else "L", (round(box[0] * zoom), round(box[1] * zoom)))
    ImageDraw.Draw(image).text(
        (-left * zoom, -top * zoom),
        part.text,
        "white",
        fonts.load(part.file, fonts.EMOJI_SIZE if emoji else size),
        "ls",
        direction="rtl" if part.right_to_left and fonts.CAN_SHAPE else None,
        embedded_color=emoji,
    )
    return image.resize(box, Image.Resampling.LANCZOS), left, top


def icon(path: str, zoom: float) -> Image.Image:
    pen = _Outlines(zoom)
    parse_path(path, pen)
    sketch = Sketch(0, 0, math.ceil(16 * zoom), math.ceil(16 * zoom))
    for outline in pen.outlines:
        sketch.line(outline, 1.4 * zoom, round_ends=True)
    return sketch.mask()


def mark(side: int) -> Image.Image:
    """The sandcastle, from the favicon."""
    pen = _Outlines(side / 32)
    SVGPath(STATIC / "favicon.svg").draw(pen)
    sketch = Sketch(0, 0, side, side)
    for outline in pen.outlines:
        sketch.polygon(outline)
    return sketch.mask()


class _Outlines(BasePen):  # type: ignore[misc]
    """Collects an SVG path as lists of points."""

    def __init__(self, zoom: float) -> None:
        super().__init__()
        self._zoom = zoom
        self.outlines: list[list[Point]] = []

    def _zoomed(self, point: Point) -> Point:
        return point[0] * self._zoom, point[1] * self._zoom

    def _moveTo(self, point: Point) -> None:
        self.outlines.append([self._zoomed(point)])

    def _lineTo(self, point: Point) -> None:
        self.outlines[-1].append(self._zoomed(point))

    def _curveToOne(self, *points: Point) -> None:
        self.outlines[-1] += flattened(self.outlines[-1][-1], [tuple(map(self._zoomed, points))])

    def _closePath(self) -> None:
        self.outlines[-1].append(self.outlines[-1][0])
