"""What nodes and edges look like, as a few shapes that both SVG and Pillow can draw."""

from typing import Literal, NamedTuple

from marketplace.core.base.graph import Edge, Node
from marketplace.core.drawing import sizes as size
from marketplace.core.drawing.geometry import Box, Point, Stroke, smooth, towards
from marketplace.core.drawing.icons import icon_path
from marketplace.core.drawing.palette import PROVIDERS
from marketplace.core.drawing.scene import Placed, Route
from marketplace.core.drawing.sizes import Sizes
from marketplace.core.drawing.typeset import Font, one_line, shorten

Finish = Literal["card", "back", "pill", "solid"]


class Rect(NamedTuple):
    box: Box
    radius: float
    finish: Finish


class Text(NamedTuple):
    text: str
    x: float
    y: float  # of the baseline
    font: Font
    colour: Literal["ink", "muted", "tone", "surface"]
    centred: bool = False


class Icon(NamedTuple):
    path: str
    x: float
    y: float


class Arrow(NamedTuple):
    start: Point
    strokes: list[Stroke]
    head: tuple[Point, Point, Point]
    dashed: bool


Shape = Rect | Text | Icon | Arrow


def node_tone(node: Node) -> str:
    """The name of a node's colour."""
    if node.muted:
        return "muted"
    return f"provider-{node.provider}" if node.provider in PROVIDERS else "accent"


def edge_tone(edge: Edge) -> str:
    return "amber" if edge.loop else "edge"


def node_shapes(placed: Placed, sizes: Sizes) -> list[Shape]:
    node, box = placed
    radius = sizes.step_height / 2 if node.muted else sizes.radius
    shapes: list[Shape] = []
    if node.fan_out:
        for inset in (2 * sizes.stack_step * 0.8, sizes.stack_step * 0.8):
            back = Box(box.x, box.top + inset, box.right, box.bottom - inset)
            shapes.append(Rect(back, min(radius - 2, back.height / 2), "back"))
            box = box._replace(right=box.right - sizes.stack_step)
    shapes.append(Rect(box, radius, "card"))

    left, right = box.left + sizes.padding, box.right - sizes.padding
    provider, detail = sizes.small_lines(node)
    y = box.y - size.LINE_HEIGHT * (bool(provider) + bool(detail)) / 2
    shapes += _heading(node, left, right, y - bool(provider or detail), sizes)
    y += size.LABEL_LINE_HEIGHT * (len(sizes.label_lines(node)) - 1) / 2
    if provider:
        y += size.LINE_HEIGHT
        shapes.append(Rect(Box.around(left + 4, y + 1, 8, 8), 4, "solid"))
        shapes.append(_text(provider, left + size.DOT_ROOM, right, y + 1, size.PROVIDER_FONT))
    if detail:
        shapes.append(_text(detail, left, right, y + size.LINE_HEIGHT + 1, size.DETAIL_FONT))
    return shapes


def _heading(node: Node, left: float, right: float, y: float, sizes: Sizes) -> list[Shape]:
    shapes: list[Shape] = []
    if node.muted:
        shapes.append(Icon(icon_path(node.kind), left - 1, y - size.ICON_SIZE / 2))
        left += size.ICON_ROOM - 1
    if node.fan_out:
        mark = Box(right - size.MARK_WIDTH + 2, y - 8, right + 2, y + 8)
        shapes.append(Rect(mark, 5, "solid"))
        shapes.append(Text("×N", mark.x, y + 4, size.MARK_FONT, "surface", centred=True))
        right -= size.MARK_ROOM
    lines = sizes.label_lines(node)
    for number, line in enumerate(lines):
        middle = y + size.LABEL_LINE_HEIGHT * (number - (len(lines) - 1) / 2)
        label = _text(line, left, right, middle, sizes.font(node))
        if not node.muted:
            label = label._replace(colour="ink")
        if not node.muted and not any(sizes.small_lines(node)):
            label = label._replace(x=(left + right) / 2, centred=True)
        shapes.append(label)
    return shapes


def _text(text: str, left: float, right: float, middle: float, font: Font) -> Text:
    baseline = middle + round(font.size * 0.35)
    return Text(shorten(text, font, right - left + 0.01), left, baseline, font, "muted")


def arrow(route: Route, sizes: Sizes) -> Arrow:
    *points, end = route.points
    tip = towards(end, points[-1], 1)
    base = towards(end, points[-1], 1 + size.ARROW_LENGTH)
    dx, dy = (tip[1] - base[1]) * 0.55, (base[0] - tip[0]) * 0.55
    head = tip, (base[0] + dx, base[1] + dy), (base[0] - dx, base[1] - dy)
    strokes = smooth([*points, towards(end, points[-1], size.ARROW_LENGTH)], sizes.radius + 3)
    return Arrow(points[0], strokes, head, route.edge.loop)


def pill_shapes(route: Route) -> list[Shape]:
    if (box := route.pill) is None:
        return []
    left, right = box.left + size.PILL_PADDING, box.right - size.PILL_PADDING
    label = _text(one_line(route.edge.label), left, right, box.y, size.PILL_FONT)
    label = label._replace(x=box.x, centred=True, colour="tone" if route.edge.loop else "muted")
    return [Rect(box, box.height / 2, "pill"), label]
