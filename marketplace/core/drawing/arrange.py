"""From columns and levels to a scene: boxes for the nodes, and routes for the edges."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from marketplace.core.base.graph import Edge
from marketplace.core.drawing import lanes
from marketplace.core.drawing.columns import Island, Slot
from marketplace.core.drawing.geometry import Box, simplified
from marketplace.core.drawing.levels import settle
from marketplace.core.drawing.scene import Placed, Route, Scene
from marketplace.core.drawing.sizes import ARROW_LENGTH, PILL_HEIGHT, Sizes

_ASPECT = 4  # islands are packed into a shape about this many times as wide as high


def arrange(islands: list[Island], levels: Mapping[str, float], sizes: Sizes) -> Scene:
    scenes = [_arrange(island, levels, sizes) for island in islands]
    return scenes[0] if len(scenes) == 1 else _pack(scenes, sizes)


def _arrange(island: Island, levels: Mapping[str, float], sizes: Sizes) -> Scene:
    settle(island, levels, sizes)
    loops, channels = lanes.plan(island)
    columns = _place_columns(island, channels, sizes)
    slots = [slot for column in island.columns.values() for slot in column]
    routes = [_flow(edge, passed, columns) for edge, passed in island.flows]
    routes += lanes.route(loops, columns, sizes)
    routes += [route for s in slots if s.self_loops for route in lanes.self_loops(s, sizes)]
    return Scene(tuple(Placed(slot.node, _box(slot)) for slot in slots if slot.node), tuple(routes))


def _box(slot: Slot) -> Box:
    return Box.around(slot.x, slot.y, slot.width, slot.height)


def _place_columns(
    island: Island, channels: Counter[tuple[int, int]], sizes: Sizes
) -> dict[int, Box]:
    climbs: dict[int, float] = {}  # the steepest edge into each column
    for _, passed in island.flows:
        for left, right in pairwise(passed):
            climbs[right.column] = max(climbs.get(right.column, 0), abs(right.y - left.y))
    columns = {}
    x = 0
    for number, slots in island.columns.items():
        gap = sizes.column_gap
        if number % 2 or number - 1 in island.columns:  # a label takes up most of the gap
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
    """Islands side by side, in centred rows."""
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
    moved = []
    y = 0.0
    for row in rows:
        height = max(box.height for _, box in row)
        x = -sum(box.width + gap for _, box in row) // 2
        for scene, box in row:
            moved.append(scene.moved(x - box.left, y + (height - box.height) // 2 - box.top))
            x += box.width + gap
        y += height + gap
    return Scene.joined(moved)
