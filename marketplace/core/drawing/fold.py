"""Folds a long scene into rows that snake: left to right, a U-turn, right to left."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

from marketplace.core.drawing.geometry import Box, Point, bounds, simplified
from marketplace.core.drawing.lanes import CHANNEL
from marketplace.core.drawing.scene import Placed, Route, Scene
from marketplace.core.drawing.sizes import Sizes

_TURN = 20  # how far a U-turn reaches past its rows
_CROSSING_COST = 140  # pixels that a cut will move to sever one edge fewer


@dataclass(frozen=True, slots=True)
class _Row:
    """Every other row is turned half a circle, so edges keep their order round the bend."""

    direction: int
    dx: float
    dy: float
    end: float  # where it stops, once moved

    def point(self, point: Point) -> Point:
        return self.dx + self.direction * point[0], self.dy + self.direction * point[1]

    def box(self, box: Box) -> Box:
        return Box.around(*self.point((box.x, box.y)), box.width, box.height)


class Folding:
    """A plan for at most `count` rows. Its size is known before the work of applying it."""

    def __init__(self, scene: Scene, count: int, sizes: Sizes) -> None:
        self._scene = scene
        solids = _solids(scene)
        self._runs = [sorted(pair) for route in scene.routes for pair in pairwise(route.points)]
        self._cuts = self._choose_cuts(solids, count)
        self._severed = [self._levels_at(cut) for cut in self._cuts]
        self._rows: list[_Row] = []
        corners: list[Point] = []
        x = y = 0.0
        for number, box in enumerate(self._contents(solids)):
            if number % 2 == 0:
                row = _Row(1, x - box.left, y - box.top, x + box.width)
            else:
                row = _Row(-1, x + box.left, y + box.bottom, x - box.width)
            self._rows.append(row)
            corners += map(row.point, box.corners)
            if number < len(self._cuts) and self._severed[number]:
                corners.append((self._turn(number, len(self._severed[number]) - 1), y))
            x, y = row.end, y + box.height + sizes.row_gap + 4
        self.bounds = bounds(corners)

    def apply(self) -> Scene:
        return Scene(
            tuple(Placed(node, self._move(box)) for node, box in self._scene.nodes),
            tuple(
                Route(edge, self._reroute(points), pill and self._move(pill))
                for edge, points, pill in self._scene.routes
            ),
        )

    def _levels_at(self, cut: float) -> list[float]:
        return sorted({left[1] for left, right in self._runs if left[0] <= cut < right[0]})

    def _choose_cuts(self, solids: list[Box], count: int) -> list[float]:
        ends = {placed.box.right for placed in self._scene.nodes}
        ends -= {placed.box.left for placed in self._scene.nodes}  # it would part from its arrows
        costs = {}
        reach = solids[0].right
        for box in solids:
            # With no edge round the bend, nothing would explain a row that runs backwards.
            if box.left >= reach and reach in ends and (severed := self._levels_at(reach)):
                costs[reach] = _CROSSING_COST * len(severed)
            reach = max(reach, box.right)
        start = solids[0].left
        ideals = [start + (reach - start) * row / count for row in range(1, count) if costs]
        return sorted({min(costs, key=lambda x: abs(x - ideal) + costs[x]) for ideal in ideals})

    def _contents(self, solids: list[Box]) -> list[Box]:
        points: list[list[Point]] = [[] for _ in range(len(self._cuts) + 1)]
        for box in solids:
            points[bisect_left(self._cuts, box.x)] += box.corners
        for number, levels in enumerate(self._severed):
            for row in points[number : number + 2]:
                row += [(row[0][0], level) for level in levels]
        return [bounds(row) for row in points]

    def _move(self, box: Box) -> Box:
        return self._rows[bisect_left(self._cuts, box.x)].box(box)

    def _turn(self, number: int, depth: int) -> float:
        row = self._rows[number]
        return row.end + row.direction * (_TURN + CHANNEL * depth)

    def _reroute(self, points: tuple[Point, ...]) -> tuple[Point, ...]:
        moved = []
        for start, end in pairwise(points):
            left, right = sorted((start, end))
            first, last = bisect_left(self._cuts, left[0]), bisect_left(self._cuts, right[0])
            run = [self._rows[first].point(left)]
            for number in range(first, last):
                row, below, levels = (
                    self._rows[number],
                    self._rows[number + 1],
                    self._severed[number],
                )
                depth = levels[:: -row.direction].index(left[1])
                x, y = self._turn(number, depth), below.point(left)[1]
                run += [(x, row.point(left)[1]), (x, y), (row.end, y)]
            run.append(self._rows[last].point(right))
            moved += run if left == start else run[::-1]
        return simplified(moved)


def _solids(scene: Scene) -> list[Box]:
    """What a cut must not go through, from left to right: all but the level runs of edges."""
    solids = [placed.box for placed in scene.nodes] + [r.pill for r in scene.routes if r.pill]
    for route in scene.routes:
        for (x0, y0), (x1, y1) in pairwise(route.points):
            if y0 != y1:
                pad = 1 if x0 == x1 else 0
                solids.append(Box(min(x0, x1) - pad, min(y0, y1), max(x0, x1) + pad, max(y0, y1)))
    return sorted(solids)
