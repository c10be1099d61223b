"""From columns to a scene: each slot's y (its level), boxes for nodes, and routes for edges."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean

from marketplace.core.base.graph import Edge
from marketplace.core.drawing import graphviz, lanes
from marketplace.core.drawing.columns import Component, Slot
from marketplace.core.drawing.geometry import Box, Placed, Route, Scene, simplified
from marketplace.core.drawing.sizes import ARROW_LENGTH, PILL_HEIGHT, Sizes

_ASPECT = 4  # components are packed into a shape about this many times as wide as high
_POINTS_PER_INCH = 72
_MANY_SLOTS = 400  # slots; past this, Graphviz is told to iterate less


def arrange(components: list[Component], levels: Mapping[str, float], sizes: Sizes) -> Scene:
    scenes = [_arrange(component, levels, sizes) for component in components]
    return scenes[0] if len(scenes) == 1 else _pack(scenes, sizes)


def _arrange(component: Component, levels: Mapping[str, float], sizes: Sizes) -> Scene:
    _assign_levels(component, levels, sizes)
    loops, channels = lanes.plan(component)
    columns = _place_columns(component, channels, sizes)
    slots = [slot for column in component.columns.values() for slot in column]
    routes = [_flow(edge, passed, columns) for edge, passed in component.flows]
    routes += lanes.route(loops, columns, sizes)
    routes += [route for s in slots if s.self_loops for route in lanes.self_loops(s, sizes)]
    return Scene(tuple(Placed(slot.node, _box(slot)) for slot in slots if slot.node), tuple(routes))


def _box(slot: Slot) -> Box:
    return Box.around(slot.x, slot.y, slot.width, slot.height)


def _place_columns(
    component: Component, channels: Counter[tuple[int, int]], sizes: Sizes
) -> dict[int, Box]:
    climbs: dict[int, float] = {}  # the steepest edge into each column
    for _, passed in component.flows:
        for left, right in pairwise(passed):
            climbs[right.column] = max(climbs.get(right.column, 0), abs(right.y - left.y))
    columns = {}
    x = 0
    for number, slots in component.columns.items():
        gap = sizes.column_gap
        if number % 2 or number - 1 in component.columns:  # a label takes up most of the gap
            gap = gap // 4 + ARROW_LENGTH * (number % 2 == 0)
        x += gap + min(round(climbs.get(number, 0) * 0.3), 3 * sizes.column_gap)
        x += channels[number, lanes.LEFT]
        agents = [slot for slot in slots if slot.node and not slot.node.muted]
        widest = max((slot.width for slot in agents), default=0)
        for slot in agents:
            slot.width = widest
        pills = [sizes.pill(edge) for slot in slots for edge in slot.self_loops]
        width = max(pills + [slot.width for slot in slots])
        for slot in slots:
            slot.x = x + width / 2
        top = slots[0].y - slots[0].height / 2 - slots[0].headroom
        columns[number] = Box(x, top, x + width, slots[-1].y + slots[-1].height / 2)
        x += width + channels[number, lanes.RIGHT]
    return columns


def _flow(edge: Edge, passed: list[Slot], columns: dict[int, Box]) -> Route:
    """Level through every column and curved only between them, so it cannot touch a node."""
    source, target = passed[0], passed[-1]
    points = [(source.x + source.width / 2, source.y)]
    for left, right in pairwise(passed):
        arrow = ARROW_LENGTH + 2 if right.node else 0
        points.append((columns[left.column].right, left.y))
        points.append((columns[right.column].left - arrow, right.y))
    points.append((target.x - target.width / 2, target.y))
    label = passed[1]
    has_pill = label.node is None and label.height == PILL_HEIGHT
    return Route(edge, simplified(points), _box(label) if has_pill else None)


def _pack(scenes: list[Scene], sizes: Sizes) -> Scene:
    """Components side by side, in centred rows."""
    gap = sizes.row_gap
    boxes = [scene.bounds() for scene in scenes]
    area = sum((box.width + gap) * (box.height + gap) for box in boxes)
    room = max([math.sqrt(area * _ASPECT) * 1.2] + [box.width for box in boxes])
    rows: list[list[tuple[Scene, Box]]] = []
    used = math.inf
    for scene, box in zip(scenes, boxes, strict=True):
        if used + box.width > room:
            rows.append([])
            used = 0
        rows[-1].append((scene, box))
        used += box.width + gap
    nodes: list[Placed] = []
    routes: list[Route] = []
    y = 0.0
    for row in rows:
        height = max(box.height for _, box in row)
        x = -sum(box.width + gap for _, box in row) // 2
        for scene, box in row:
            moved = scene.moved(x - box.left, y + (height - box.height) // 2 - box.top)
            nodes += moved.nodes
            routes += moved.routes
            x += box.width + gap
        y += height + gap
    return Scene(tuple(nodes), tuple(routes))


def ask_graphviz(components: list[Component], sizes: Sizes) -> dict[str, float]:
    """Each slot's level, by name. Graphviz sees sizes only, never anyone's text."""
    slots = [
        slot for component in components for column in component.columns.values() for slot in column
    ]
    # Its ranks run downwards, so its x is our y.
    dot = [
        f"graph [splines=none, nodesep={_inches(sizes.row_gap)}]",
        'node [shape=box, fixedsize=true, label=""]',
    ]
    if len(slots) > _MANY_SLOTS:
        dot.append("graph [mclimit=0.1, nslimit=0.5]")
    dot += [f"{s.name} [width={_inches(s.height + 2 * s.headroom)}]" for s in slots]
    for component in components:
        for _, passed in component.flows:
            dot += [
                f"{left.name} -> {right.name} [weight={_edge_weight(left, right, passed)}]"
                for left, right in pairwise(passed)
            ]
    plain = graphviz.run(f"digraph {{{';'.join(dot)}}}")
    rows = (line.split() for line in plain.splitlines() if line.startswith("node"))
    return {row[1]: round(float(row[2]) * _POINTS_PER_INCH) for row in rows}


def _inches(pixels: float) -> str:
    return f"{pixels / _POINTS_PER_INCH:.4f}"


def _edge_weight(left: Slot, right: Slot, passed: list[Slot]) -> int:
    """Keeps the main line straight, while an edge that skips steps bends around it."""
    if passed[-1].column - passed[0].column == 2:
        return 4
    return 1 if left.node or right.node else 4


def _assign_levels(component: Component, levels: Mapping[str, float], sizes: Sizes) -> None:
    """Give each slot its level. Without one, it lines up with what leads to it."""
    leading = defaultdict(list)
    for _, passed in component.flows:
        for left, right in pairwise(passed):
            leading[right].append(left)
    for column in component.columns.values():
        for slot in column:
            if slot.name in levels:
                slot.y = levels[slot.name]
            elif leading[slot]:
                slot.y = fmean([left.y for left in leading[slot]])
        column.sort(key=lambda slot: slot.y)
        _spread(column, sizes.row_gap)
    for _, passed in component.flows:
        for after, slot, before in zip(passed[::-1], passed[-2::-1], passed[-3::-1], strict=False):
            _straighten(before, slot, after, component.columns[slot.column], sizes.row_gap)


def _straighten(before: Slot, slot: Slot, after: Slot, column: list[Slot], gap: int) -> None:
    """One bend looks better than two: line up with a neighbour, where there is room."""
    if slot.y in (before.y, after.y):
        return
    for y in (after.y, before.y):
        if abs(y - slot.y) < 2 * gap and all(
            (y - other.y) * (1 if slot.y > other.y else -1)
            >= (slot.height + other.height) / 2 + other.headroom + gap
            for other in column
            if other is not slot
        ):
            slot.y = y
            return


def _spread(column: list[Slot], gap: int) -> None:
    """Separate the slots that are too close, moving each as little as possible."""
    offsets = [0.0]
    for above, below in pairwise(column):
        offsets.append(offsets[-1] + (above.height + below.height) / 2 + below.headroom + gap)
    groups: list[tuple[float, int]] = []  # slots that move as one: where they start, and how many
    for slot, offset in zip(column, offsets, strict=True):
        start, count = slot.y - offset, 1
        while groups and groups[-1][0] > start + 2:  # rounding may take a pixel or two
            other, others = groups.pop()
            start, count = (other * others + start * count) / (others + count), others + count
        groups.append((start, count))
    starts = (start for start, count in groups for _ in range(count))
    for slot, offset, start in zip(column, offsets, starts, strict=True):
        slot.y = round(start + offset)
