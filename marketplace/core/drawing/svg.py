"""Diagrams as SVG. Colours and fonts come from classes in diagram.css."""

from collections.abc import Iterable, Mapping
from html import escape

from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.base.text import escape_controls
from marketplace.core.drawing import fonts, shapes
from marketplace.core.drawing.fit import Frame, fit
from marketplace.core.drawing.geometry import Box, Placed, Point, Route, Scene
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.shapes import COLOURS, STYLESHEET, Arrow, Icon, Rect, Shape, Text
from marketplace.core.drawing.sizes import FULL, Sizes
from marketplace.core.drawing.typeset import Font, one_line, shorten, width

_THUMBNAIL = Frame(Box(14, 12, 346, 138), largest=0.88, comfortable=0.64, smallest=0.52)


def inline_diagram(layout: Layout, links: Mapping[str, str]) -> str:
    """For a page, at natural size. `links` gives each node's address, by id."""
    nodes = "".join(_focusable(placed, links.get(placed.node.id)) for placed in layout.scene.nodes)
    return (
        f'<svg class="dg" {_viewport(_padded(layout.scene, 8))} role="group" aria-label="Diagram">'
        f'<g aria-hidden="true">{_edges(layout.scene, FULL)}</g>{nodes}</svg>'
    )


def thumbnail(layout: Layout) -> str:
    fitted = fit(layout, _THUMBNAIL)
    box, zoom = fitted.scene.bounds(), round(fitted.zoom, 3)
    dx, dy = _THUMBNAIL.box.x - box.x * zoom, _THUMBNAIL.box.y - box.y * zoom
    nodes = "".join(_node(placed, fitted.sizes) for placed in fitted.scene.nodes)
    return (
        '<svg class="dg dg-thumbnail" viewBox="0 0 360 150" aria-hidden="true">'
        f'<g transform="translate({_pair((dx, dy))}) scale({zoom})">'
        f"{_edges(fitted.scene, fitted.sizes)}{nodes}</g></svg>"
    )


def standalone_diagram(layout: Layout) -> str:
    """A whole SVG file, with its own styles and background."""
    box = _padded(layout.scene, 40)
    nodes = "".join(_node(p, FULL, _title(describe_node(p.node)), True) for p in layout.scene.nodes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="dg dg-standalone" {_viewport(box)} '
        f'role="img">{_title("Diagram")}<desc>{_escape(" ".join(describe(layout.graph)))}</desc>'
        f"<style>{STYLESHEET}</style>"
        '<pattern id="dots" width="20" height="20" patternUnits="userSpaceOnUse">'
        '<circle class="dg-dot" cx="10" cy="10" r="1"/></pattern>'
        f'<rect class="dg-paper" {_rect(box, 14)}/><rect fill="url(#dots)" {_rect(box, 14)}/>'
        f"{_edges(layout.scene, FULL, True)}{nodes}</svg>"
    )


def _focusable(placed: Placed, link: str | None) -> str:
    description = describe_node(placed.node)
    drawn = _title(description) + _node(placed, FULL)
    label = f'class="dg-stop" aria-label="{_escape(description)}"'
    if link:
        return f'<a {label} href="{_escape(link)}">{drawn}</a>'
    return f'<g {label} tabindex="0" role="img">{drawn}</g>'


def _node(placed: Placed, sizes: Sizes, title: str = "", pinned: bool = False) -> str:
    return _group(shapes.node_colour(placed.node), shapes.node_shapes(placed, sizes), title, pinned)


def _edges(scene: Scene, sizes: Sizes, pinned: bool = False) -> str:
    """Lines, then labels, so that no line is drawn over a label."""
    arrows: dict[str, list[Shape]] = {}
    for route in scene.routes:
        arrows.setdefault(shapes.edge_colour(route.edge), []).append(shapes.arrow(route, sizes))
    lines = "".join(_group(tone, drawn) for tone, drawn in arrows.items())
    return lines + "".join(_pill(route, pinned) for route in scene.routes if route.pill)


def _pill(route: Route, pinned: bool) -> str:
    tone = shapes.edge_colour(route.edge)
    return _group(tone, shapes.pill_shapes(route), _title(route.edge.label), pinned)


def _group(tone: str, drawn: Iterable[Shape], title: str = "", pinned: bool = False) -> str:
    return f'<g class="dg-{tone}">{title}{"".join(_element(s, pinned) for s in drawn)}</g>'


def _element(shape: Shape, pinned: bool) -> str:
    match shape:
        case Rect(box, radius, style):
            return f'<rect class="dg-{style}" {_rect(box, radius)}/>'
        case Icon(path, x, y):
            return f'<path class="dg-icon" transform="translate({_pair((x, y))})" d="{path}"/>'
        case Arrow(start, strokes, head, dashed):
            line = "".join(("L" if len(s) == 1 else "C") + _pairs(s) for s in strokes)
            return (
                f'<path class="dg-{"dashes" if dashed else "line"}" d="M{_pair(start)}{line}"/>'
                f'<path d="M{_pairs(head)}z"/>'
            )
        case Text():
            return _text(shape, pinned)


def _text(shape: Text, pinned: bool) -> str:
    """`pinned` holds text to its measured width, for viewers that lack our fonts."""
    text, x, y, font, colour, centred = shape
    classes = f"dg-in-{colour}" + (f" dg-{font.face}" if font.face != "regular" else "")
    extra = ' text-anchor="middle"' if centred else ""
    if pinned or not fonts.is_simple(text, font.face):
        extra += f' textLength="{_number(width(text, font))}" lengthAdjust="spacingAndGlyphs"'
    place = f'x="{_number(x)}" y="{_number(y)}" font-size="{font.size}"'
    return f'<text class="{classes}" {place}{extra}>{_escape(text)}</text>'


def _padded(scene: Scene, margin: int) -> Box:
    box = scene.bounds()
    return Box.around(box.x, box.y, box.width + 2 * margin, box.height + 2 * margin)


def _viewport(box: Box) -> str:
    wide, high = _number(box.width), _number(box.height)
    return f'width="{wide}" height="{high}" viewBox="{_pair(box.corners[0])} {wide} {high}"'


def _rect(box: Box, radius: float) -> str:
    values = {"x": box.left, "y": box.top, "width": box.width, "height": box.height, "rx": radius}
    return " ".join(f'{name}="{_number(value)}"' for name, value in values.items())


def _title(text: str) -> str:
    return f"<title>{_escape(text)}</title>"


def _escape(text: str) -> str:
    return escape(escape_controls(text))


def _pairs(points: Iterable[Point]) -> str:
    return " ".join(map(_pair, points))


def _pair(point: Point) -> str:
    return f"{_number(point[0])} {_number(point[1])}"


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


_NOT_STEPS = ("deck", "more")


def describe(graph: Graph) -> list[str]:
    """A sentence for each node, followed by one for each edge that leaves it."""
    names = {node.id: _name(node) for node in graph.nodes}
    sentences = ["This diagram is inferred: the author drew none."] if graph.inferred else []
    for node in graph.nodes:
        sentences.append(f"{describe_node(node)}.")
        sentences += [_describe_edge(edge, names) for edge in graph.edges if edge.source == node.id]
    return [escape_controls(sentence) for sentence in sentences]


def describe_node(node: Node) -> str:
    facts = [f"{node.kind} step".strip()] if node.muted and node.kind not in _NOT_STEPS else []
    facts += [f"{node.provider} agent"] if node.provider else []
    facts += [node.detail] if node.detail else []
    facts += ["several run in parallel"] if node.fan_out else []
    return f"{_name(node)}: {', '.join(facts)}" if facts else _name(node)


def _name(node: Node) -> str:
    return node.label.strip() or node.id


def _describe_edge(edge: Edge, names: dict[str, str]) -> str:
    if edge.source == edge.target:
        action = "repeats"
    else:
        action = f"{'loops back' if edge.loop else 'leads'} to {names[edge.target]}"
    return f"{names[edge.source]} {action}{f' ({edge.label})' if edge.label else ''}."


_BADGE_FONT = Font("regular", 11)
_BADGE_PADDING = 7
_BADGE_TEXT_WIDTH = 320


def badge(label: str, value: str) -> str:
    label, value = (
        shorten(one_line(text), _BADGE_FONT, _BADGE_TEXT_WIDTH) for text in (label, value)
    )
    left, right = (round(width(text, _BADGE_FONT)) + 2 * _BADGE_PADDING for text in (label, value))
    title = escape(f"{label}: {value}")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" '
        f'aria-label="{title}"><title>{title}</title>'
        f'<path fill="{COLOURS["ink"]}" d="M{left} 0H4a4 4 0 0 0-4 4v12a4 4 0 0 0 4 4H{left}z"/>'
        f'<path fill="{COLOURS["accent"]}" '
        f'd="M{left} 0h{right - 4}a4 4 0 0 1 4 4v12a4 4 0 0 1-4 4H{left}z"/>'
        f'<g fill="{COLOURS["surface"]}" font-family="Inter,Verdana,sans-serif" '
        f'font-size="{_BADGE_FONT.size}">'
        f"{_badge_text(label, 0, left)}{_badge_text(value, left, right)}</g></svg>"
    )


def _badge_text(text: str, x: int, room: int) -> str:
    # The viewer's font is unknown, so the text is held to the width that was measured.
    return (
        f'<text x="{x + _BADGE_PADDING}" y="14" textLength="{room - 2 * _BADGE_PADDING}" '
        f'lengthAdjust="spacingAndGlyphs">{escape(text)}</text>'
    )
