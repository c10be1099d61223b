"""The 1200 × 630 share card: heading, diagram and footer."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from marketplace.core.drawing import fonts, masks, shapes
from marketplace.core.drawing.canvas import SOLID, Canvas, Sprite, tinted
from marketplace.core.drawing.fit import Frame, fit
from marketplace.core.drawing.geometry import Box, Point, flattened
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.shapes import Arrow, Icon, Rect, Shape, Style, Text
from marketplace.core.drawing.typeset import Font, one_line, shorten, width, wrap

WIDTH, HEIGHT = 1200, 630
_LEFT, _RIGHT = 56, WIDTH - 56
_ROOM = _RIGHT - _LEFT
_FOOTER = 546  # where the diagram's band ends
_FOOTER_MIDDLE = (_FOOTER + HEIGHT) // 2

_TITLE = Font("display", 60)
_LONG_TITLE = Font("display", 46)
_DESCRIPTION = Font("regular", 27)
_HANDLE = Font("mono", 25)
_TAG = Font("regular", 20)
_NOTE = Font("regular", 16)
_WORDMARK = Font("display", 29)
_BRAND = "Sandmarket"
_MARK = 38
_MOST_TAGS = 4
# Shades of fill and border, out of 15. diagram.css mixes the same.
_STYLES: dict[Style, tuple[int, int]] = {
    "card": (1, 10),
    "back": (2, 7),
    "pill": (0, 7),
    "solid": (SOLID, SOLID),
}
_STEP_STYLE = (1, 5)


@dataclass(frozen=True, slots=True)
class CardText:
    name: str
    description: str
    handle: str
    tags: tuple[str, ...]
    version: str = ""


def draw_card(text: CardText, layout: Layout | None) -> bytes:
    lines, band_top = heading(text)
    canvas = _background(band_top).copy()
    for line, baseline, font, colour in lines:
        x = _RIGHT - width(line, font) if fonts.is_right_to_left(line) else _LEFT
        canvas.text(line, x, baseline, font, colour)
    if layout and layout.graph.nodes:
        _paint_diagram(canvas, layout, diagram_frame(band_top))
        if layout.graph.inferred:
            canvas.text("inferred", _RIGHT - width("inferred", _NOTE), _FOOTER - 6, _NOTE, "muted")
    else:
        mark = tinted(masks.mark(200), "accent")
        canvas.paste(mark, WIDTH // 2 - 100, (band_top + _FOOTER) // 2 - 100)
    _footer(canvas, text)
    return canvas.png()


def diagram_frame(band_top: int) -> Frame:
    box = Box(_LEFT - 8, band_top + 22, _RIGHT + 8, _FOOTER - 22)
    return Frame(box, largest=2.0, comfortable=1.1, smallest=0.9, smallest_detailed=1.05)


def _drawable(text: str, font: Font) -> str:
    """The text on one line, or nothing where some of its letters would be empty boxes."""
    line = fonts.without_missing_symbols(one_line(text), font.face)
    return line if fonts.can_draw(line, font.face) else ""


def heading(text: CardText) -> tuple[list[tuple[str, int, Font, str]], int]:
    """Each line of the name and description with its baseline, and where they end."""
    name = _drawable(text.name, _TITLE) or _drawable(text.handle, _TITLE) or _BRAND
    font = _TITLE if width(name, _TITLE) <= _ROOM else _LONG_TITLE
    lines = []
    y = 36
    for line in wrap(name, font, _ROOM, 2):
        y += round(font.size * 1.14) - 4 * (font is _TITLE)
        lines.append((line, y, font, "ink"))
    y += 12
    for line in wrap(_drawable(text.description, _DESCRIPTION), _DESCRIPTION, _ROOM, 2):
        y += 37
        lines.append((line, y, _DESCRIPTION, "muted"))
    return lines, y + 36


@cache
def _background(band_top: int) -> Canvas:
    canvas = Canvas.blank(WIDTH, HEIGHT, "surface")
    canvas.rect(Box(-8, -8, WIDTH + 8, 8), 0, "accent", SOLID, SOLID, 1)
    canvas.rect(Box(-8, band_top, WIDTH + 8, _FOOTER), 0, "line", 3, SOLID, 1)
    for y in range(band_top + 12 + (_FOOTER - band_top) % 24 // 2, _FOOTER - 8, 24):
        for x in range(12, WIDTH, 24):
            canvas.rect(Box.around(x, y, 2, 2), 0, "edge", 6, 6, 1)
    left = _wordmark_left()
    canvas.paste(tinted(masks.mark(_MARK), "accent"), left, _FOOTER_MIDDLE - _MARK // 2 - 5)
    canvas.text(_BRAND, left + _MARK + 11, _FOOTER_MIDDLE + 10, _WORDMARK, "ink")
    return canvas


def _wordmark_left() -> int:
    return round(_RIGHT - width(_BRAND, _WORDMARK)) - _MARK - 11


def _footer(canvas: Canvas, text: CardText) -> None:
    """The handle, then the version and as many tags as there is room for."""
    x, end = float(_LEFT), _wordmark_left() - 40
    if handle := shorten(_drawable(text.handle, _HANDLE), _HANDLE, end - x):
        canvas.text(handle, x, _FOOTER_MIDDLE + 9, _HANDLE, "accent")
        x += width(handle, _HANDLE)
        version = _drawable(text.version and f"@{text.version}", _HANDLE)
        if x + width(version, _HANDLE) <= end:
            canvas.text(version, x, _FOOTER_MIDDLE + 9, _HANDLE, "muted")
            x += width(version, _HANDLE)
        x += 24
    for tag in text.tags[:_MOST_TAGS]:
        label = shorten(_drawable(tag, _TAG), _TAG, 240)
        box = Box(x, _FOOTER_MIDDLE - 18, x + width(label, _TAG) + 28, _FOOTER_MIDDLE + 18)
        if label and box.right <= end:
            canvas.rect(box, 18, "line", 6, 6, 1)
            canvas.text(label, x + 14, _FOOTER_MIDDLE + 7, _TAG, "muted")
            x = box.right + 8


def _paint_diagram(canvas: Canvas, layout: Layout, frame: Frame) -> None:
    fitted = fit(layout, frame)
    scene, box = fitted.scene, fitted.scene.bounds()
    zoom = math.floor(fitted.zoom * 20) / 20  # few sizes of type, so their glyphs stay cached
    painter = _Painter(canvas, zoom, frame.box.x - box.x * zoom, frame.box.y - box.y * zoom)
    for route in scene.routes:
        painter.paint(shapes.arrow(route, fitted.sizes), shapes.edge_colour(route.edge))
    for route in scene.routes:
        label = _drawable(route.edge.label, _NOTE)
        labelled = route._replace(edge=replace(route.edge, label=label))
        for shape in shapes.pill_shapes(labelled) if label else ():
            painter.paint(shape, shapes.edge_colour(route.edge))
    for placed in scene.nodes:
        label = _drawable(placed.node.label, _NOTE) or placed.node.id
        placed = placed._replace(node=replace(placed.node, label=label))
        for shape in shapes.node_shapes(placed, fitted.sizes):
            painter.paint(shape, shapes.node_colour(placed.node))


@dataclass(frozen=True, slots=True)
class _Painter:
    canvas: Canvas
    zoom: float
    dx: float
    dy: float

    def paint(self, shape: Shape, tone: str) -> None:
        match shape:
            case Rect(box, radius, style):
                step = tone == "muted" and style == "card"
                fill, stroke = _STEP_STYLE if step else _STYLES[style]
                box = Box(*self._point(box.corners[0]), *self._point(box.corners[1]))
                border = 1 if style == "pill" or self.zoom < 1 else 2
                self.canvas.rect(box, radius * self.zoom, tone, fill, stroke, border)
            case Icon(path, x, y):
                x, y = self._point((x, y))
                self.canvas.paste(_icon(path, self.zoom, tone), round(x), round(y))
            case Arrow():
                self._arrow(shape, tone)
            case Text():
                self._text(shape, tone)

    def _point(self, point: Point) -> Point:
        return point[0] * self.zoom + self.dx, point[1] * self.zoom + self.dy

    def _arrow(self, arrow: Arrow, tone: str) -> None:
        # Ends fall on whole pixels, which keeps level and upright lines sharp.
        strokes = [tuple(map(self._pixel, stroke)) for stroke in arrow.strokes]
        line = flattened(self._pixel(arrow.start), strokes)
        (x, y), (end_x, end_y) = self._point(arrow.strokes[-1][-1]), line[-1]
        head = [(hx + end_x - x, hy + end_y - y) for hx, hy in map(self._point, arrow.head)]
        lines = masks.dashes(line, 6 * self.zoom, 4 * self.zoom) if arrow.dashed else [line]
        self.canvas.arrow(lines, head, 2 if self.zoom < 1.6 else 3, tone)

    def _pixel(self, point: Point) -> Point:
        x, y = self._point(point)
        return round(x), round(y)

    def _text(self, text: Text, tone: str) -> None:
        font = Font(text.font.face, math.floor(text.font.size * self.zoom + 0.3))
        x, y = self._point((text.x, text.y))
        x -= width(text.text, font) / 2 if text.centred else 0
        colour = tone if text.colour == "tone" else text.colour
        self.canvas.text(text.text, x, y, font, colour, on=tone if colour == "surface" else "")


@lru_cache(maxsize=256)
def _icon(path: str, zoom: float, tone: str) -> Sprite:
    return tinted(masks.icon(path, zoom), tone)
