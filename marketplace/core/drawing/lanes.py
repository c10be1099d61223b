"""Loops: they leave a node by its top or bottom, and travel in lanes outside the flow."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from marketplace.core.base.graph import Edge
from marketplace.core.drawing.columns import Component, Slot
from marketplace.core.drawing.geometry import Box, Point, Route, simplified
from marketplace.core.drawing.sizes import PILL_HEIGHT, Sizes

ABOVE, BELOW = -1, 1
LEFT, RIGHT = -1, 1
CHANNEL = 10  # between lines that run side by side


@dataclass(slots=True)
class Leg:
    """The way from a node to a lane."""

    slot: Slot
    heading: int  # towards the loop's other end
    channel: int = 0  # where another node is in the way: how far beside the column it passes
    port: float = 0  # how far from the node's centre it starts


@dataclass(slots=True)
class Loop:
    edge: Edge
    side: int
    legs: tuple[Leg, Leg]

    @property
    def span(self) -> list[int]:
        return sorted(leg.slot.column for leg in self.legs)


def plan(component: Component) -> tuple[list[Loop], Counter[tuple[int, int]]]:
    """The loops, shortest first, and the room that they take on each side of each column."""
    loops: list[Loop] = []
    channels: Counter[tuple[int, int]] = Counter()
    for edge, source, target in sorted(
        component.returns, key=lambda r: abs(r[1].column - r[2].column)
    ):
        heading = LEFT if target.column < source.column else RIGHT
        legs = Leg(source, heading), Leg(target, -heading)
        sides = [BELOW] if source.self_loops or target.self_loops else [BELOW, ABOVE]
        loop = min((Loop(edge, s, legs) for s in sides), key=lambda o: _cost(o, loops, component))
        for leg in legs:
            if _is_blocked(leg.slot, loop.side, component):
                channels[leg.slot.column, leg.heading] += CHANNEL
                leg.channel = channels[leg.slot.column, leg.heading]
        loops.append(loop)
    return loops, channels


def _is_blocked(slot: Slot, side: int, component: Component) -> bool:
    return any(
        other.node and (other.y - slot.y) * side > 0 for other in component.columns[slot.column]
    )


def _cost(loop: Loop, others: list[Loop], component: Component) -> float:
    """How untidy a loop would look on its side. Detours count most, then crossings."""
    first, last = loop.span
    spans = [other.span for other in others if other.side == loop.side]
    crossed = sum(a < first < b < last or first < a < last < b for a, b in spans)
    nested = sum(first <= a and b <= last for a, b in spans)
    for slot in (leg.slot for leg in loop.legs):
        crossed += sum(
            (other.y - slot.y) * loop.side > 0 for other in component.columns[slot.column]
        )
    blocked = sum(_is_blocked(leg.slot, loop.side, component) for leg in loop.legs)
    return 3 * blocked + crossed + nested / 4


def route(loops: list[Loop], columns: dict[int, Box], sizes: Sizes) -> list[Route]:
    _share_ports(loops, sizes)
    ways = [[_leg_points(leg, loop.side, columns, sizes) for leg in loop.legs] for loop in loops]
    taken = list(columns.values())
    routes = []
    for loop, (out, back) in zip(loops, ways, strict=True):
        left, right = sorted((out[-1][0], back[-1][0]))
        pill = sizes.pill(loop.edge)
        legs = [
            w[-1][0]
            for o, pair in zip(loops, ways, strict=True)
            if o.side == loop.side
            for w in pair
        ]
        x = _widest_opening(left, right, legs, pill)
        left, right = min(left, x - pill / 2) - CHANNEL / 4, max(right, x + pill / 2) + CHANNEL / 4
        first, last = loop.span
        passed = [box for box in taken if box.left < right and left < box.right]
        passed += [columns[first], columns[last]]
        if loop.side == BELOW:
            y = max(box.bottom for box in passed) + sizes.lane_gap
        else:
            y = min(box.top for box in passed) - sizes.lane_gap
        # A lane without a label lets the next one come closer.
        inner = y if pill else y - loop.side * (sizes.lane_gap // 3)
        taken.append(Box(left, inner, right, inner))
        points = simplified([*out, (out[-1][0], y), (back[-1][0], y), *reversed(back)])
        routes.append(
            Route(loop.edge, points, Box.around(x, y, pill, PILL_HEIGHT) if pill else None)
        )
    return routes


def _share_ports(loops: list[Loop], sizes: Sizes) -> None:
    """Shorter loops start nearer to where they are going, so that nested ones do not cross."""
    groups = defaultdict(list)
    for loop in reversed(loops):
        for leg in loop.legs:
            groups[leg.slot, loop.side, leg.heading].append(leg)
    for (slot, side, heading), legs in groups.items():
        shared = (slot, side, -heading) in groups
        step = min(1.5 * CHANNEL, (slot.width / 2 - sizes.radius) / len(legs))
        for number, leg in enumerate(legs):
            leg.port = heading * round(step * (number + shared * 0.7))


def _leg_points(leg: Leg, side: int, columns: dict[int, Box], sizes: Sizes) -> list[Point]:
    """From the node to where nothing stands between the line and its lane."""
    x, y = leg.slot.x + leg.port, leg.slot.y + side * leg.slot.height / 2
    if not leg.channel:
        return [(x, y)]
    column = columns[leg.slot.column]
    turn = y + side * round(sizes.row_gap * 0.7)
    return [(x, y), (x, turn), (column.x + leg.heading * (column.width / 2 + leg.channel), turn)]


def _widest_opening(left: float, right: float, legs: list[float], pill: int) -> float:
    """Where a label goes on its lane: the middle, unless another loop's leg crosses there."""
    stops = sorted(x for x in legs if left <= x <= right)
    middle = (left + right) // 2
    if all(abs(x - middle) > pill / 2 + CHANNEL for x in stops[1:-1]):
        return middle
    after = max(range(1, len(stops)), key=lambda index: stops[index] - stops[index - 1])
    return (stops[after - 1] + stops[after]) // 2


def self_loops(slot: Slot, sizes: Sizes) -> list[Route]:
    top = slot.y - slot.height / 2
    routes = []
    for number, edge in enumerate(slot.self_loops, start=1):
        pill = sizes.pill(edge)
        reach = min(max(pill / 2, 8) + 12 * number, slot.width / 2 - sizes.radius)
        y = top - number * sizes.lane_gap
        left, right = slot.x - reach, slot.x + reach
        points = (right, top), (right, y), (left, y), (left, top)
        routes.append(
            Route(edge, points, Box.around(slot.x, y, pill, PILL_HEIGHT) if pill else None)
        )
    return routes
