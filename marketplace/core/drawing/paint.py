"""Paints a diagram onto a canvas."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

from marketplace.core.drawing import fonts, masks, shapes
from marketplace.core.drawing.canvas import SOLID, Canvas, Stamp, tinted
from marketplace.core.drawing.fit import Frame, fit
from marketplace.core.drawing.geometry import Box, Point, flattened
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.shapes import Arrow, Finish, Icon, Rect, Shape, Text
from marketplace.core.drawing.typeset import Font, one_line, width

# Shades of fill and border, out of 15. diagram.css mixes the same.
_FINISHES: dict[Finish, tuple[int, int]] = {
    "card": (1, 10),
    "back": (2, 7),
    "pill": (0, 7),
    "solid": (SOLID, SOLID),
}
_STEP_FINISH = (1, 5)


def paint_diagram(canvas: Canvas, layout: Layout, frame: Frame) -> None:
    fitted = fit(layout, frame)
    scene, box = fitted.scene, fitted.scene.bounds()
    zoom = math.floor(fitted.zoom * 20) / 20  # few sizes of type, so their glyphs stay cached
    painter = _Painter(canvas, zoom, frame.box.x - box.x * zoom, frame.box.y - box.y * zoom)
    for route in scene.routes:
        painter.paint(shapes.arrow(route, fitted.sizes), shapes.edge_tone(route.edge))
    for route in scene.routes:
        for shape in shapes.pill_shapes(route) if _is_drawable(route.edge.label) else ():
            painter.paint(shape, shapes.edge_tone(route.edge))
    for placed in scene.nodes:
        if not _is_drawable(placed.node.label):
            placed = placed._replace(node=replace(placed.node, label=placed.node.id))
        for shape in shapes.node_shapes(placed, fitted.sizes):
            painter.paint(shape, shapes.node_tone(placed.node))


def _is_drawable(text: str) -> bool:
    return fonts.can_draw(one_line(text), "regular")


@dataclass(frozen=True, slots=True)
class _Painter:
    canvas: Canvas
    zoom: float
    dx: float
    dy: float

    def paint(self, shape: Shape, tone: str) -> None:
        match shape:
            case Rect(box, radius, finish):
                step = tone == "muted" and finish == "card"
                fill, stroke = _STEP_FINISH if step else _FINISHES[finish]
                box = Box(*self._point(box.corners[0]), *self._point(box.corners[1]))
                border = 1 if finish == "pill" or self.zoom < 1 else 2
                self.canvas.rect(box, radius * self.zoom, tone, fill, stroke, border)
            case Icon(path, x, y):
                x, y = self._point((x, y))
                self.canvas.stamp(_icon(path, self.zoom, tone), round(x), round(y))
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
def _icon(path: str, zoom: float, tone: str) -> Stamp:
    return tinted(masks.icon(path, zoom), tone)
