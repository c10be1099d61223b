"""What nodes and edges look like: colours, icons, and shapes that SVG and Pillow both draw."""

import re
from typing import Literal, NamedTuple

from marketplace.core.base.graph import Edge, Node
from marketplace.core.drawing import sizes as size
from marketplace.core.drawing.geometry import Box, Placed, Point, Route, Stroke, smooth, towards
from marketplace.core.drawing.sizes import Sizes
from marketplace.core.drawing.typeset import Font, one_line, shorten
from marketplace.resources import STATIC

STYLESHEET = (STATIC / "css" / "diagram.css").read_text(encoding="utf-8")

# Colours are written once, in the stylesheet. Its light theme comes before the first @media.
COLOURS: dict[str, str] = dict(
    re.findall(r"--([\w-]+): (#[0-9a-f]{6});", STYLESHEET.partition("@media")[0])
)
PROVIDERS = frozenset(n.removeprefix("provider-") for n in COLOURS if n.startswith("provider-"))


Style = Literal["card", "back", "pill", "solid"]


class Rect(NamedTuple):
    box: Box
    radius: float
    style: Style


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


def node_colour(node: Node) -> str:
    """The name of a node's colour."""
    if node.muted:
        return "muted"
    return f"provider-{node.provider}" if node.provider in PROVIDERS else "accent"


def edge_colour(edge: Edge) -> str:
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
        shapes.append(Icon(_icon_path(node.kind), left - 1, y - size.ICON_SIZE / 2))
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


def _ring(x: float, y: float, radius: float) -> str:
    half = f"a{radius} {radius} 0 0 0"
    return f"M{x - radius:g} {y}{half} {2 * radius:g} 0{half} {-2 * radius:g} 0"


_ICON_FRAME = "M4 2.5h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2z"

# Icons for steps that are not agents: SVG paths on a 16 × 16 grid, each with its step kinds.
_ICON_KINDS = {
    _ring(4, 12.5, 1.8) + _ring(12, 4, 1.8) + "M4 2v8.7M12 5.8c0 4-3 6.4-6.2 6.7": (
        "git branch commit merge push worktree"
    ),
    _ring(4, 3.5, 1.8) + _ring(12, 12.5, 1.8) + "M4 5.3V14M12 10.7V6a2 2 0 0 0-2-2H8.5": (
        "github gitlab pr pull-request"
    ),
    _ring(8, 8, 6.2) + "M5.3 8.2l1.9 1.9 3.5-3.9": "test tests check ci lint verify",
    _ring(8, 5, 2.7) + "M2.8 14c.3-5 10.1-5 10.4 0": "human user person approval manual",
    "M8 2l6 3-6 3-6-3zM2 8.2l6 3 6-3M2 11.3l6 3 6-3": "deck package dependency",
    _ICON_FRAME + "M5 6l2 2-2 2M8.8 10.2H11": "shell script command exec build hook",
    "M4 1.8h5l3.5 3.5v8.9H3.5V1.8zM6 8.5h4M6 11.2h4": "file report output docs artifact",
    _ring(8, 8, 6.2) + _ring(8, 8, 1): "issue issues ticket tracker",
    "M8 1.8L14.2 8 8 14.2 1.8 8z": "gate decision condition router",
    "M4.5 2.5l9 5.5-9 5.5z": "start trigger input",
    "M3 8h.4M7.8 8h.4M12.6 8h.4": "more",
}
_ICONS = {kind: path for path, kinds in _ICON_KINDS.items() for kind in kinds.split()}
_DEFAULT_ICON = "M8 1.8l5.4 3.1v6.2L8 14.2l-5.4-3.1V4.9z"


def _icon_path(kind: str) -> str:
    return _ICONS.get(kind.lower(), _DEFAULT_ICON)
