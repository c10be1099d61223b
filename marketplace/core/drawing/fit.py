"""Fits a diagram into a fixed frame: by folding it, then dropping detail, then steps.

Folding breaks a long scene into rows that snake: left to right, a U-turn, right to left.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.drawing.arrange import arrange
from marketplace.core.drawing.columns import components
from marketplace.core.drawing.geometry import Box, Placed, Point, Route, Scene, bounds, simplified
from marketplace.core.drawing.lanes import CHANNEL
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.sizes import COMPACT, FULL, Sizes

_MOST_ROWS = 4
_MOST_NODES = 24
_EXCERPTS = (11, 8, 5, 3, 1)  # how many nodes to try keeping
_WORTH_A_ROW = 1.2  # a fold must make the drawing this much larger
_TURN = 20  # how far a U-turn reaches past its rows
_CROSSING_COST = 140  # pixels that a cut will move to sever one edge fewer


@dataclass(frozen=True, slots=True)
class Frame:
    box: Box
    largest: float  # zoom
    comfortable: float  # at this zoom or more, nothing is folded
    smallest: float  # below this, steps are left out
    smallest_detailed: float | None = None  # below this, or if None, labels stand alone


@dataclass(frozen=True, slots=True)
class Fitted:
    scene: Scene
    sizes: Sizes
    zoom: float


def fit(layout: Layout, frame: Frame) -> Fitted:
    if frame.smallest_detailed and (
        found := _folded(layout.scene, FULL, frame, frame.smallest_detailed)
    ):
        return found
    for scene in _compact_scenes(layout):
        if found := _folded(scene, COMPACT, frame, frame.smallest):
            return found
    return Fitted(scene, COMPACT, _zoom(scene.bounds(), frame))


def _zoom(box: Box, frame: Frame) -> float:
    return min(
        frame.largest, frame.box.width / (box.width or 1), frame.box.height / (box.height or 1)
    )


def _folded(scene: Scene, sizes: Sizes, frame: Frame, smallest: float) -> Fitted | None:
    box = scene.bounds()
    if box.height * smallest > frame.box.height:
        return None
    zoom, best = _zoom(box, frame), None
    for rows in range(2, _MOST_ROWS + 1):
        if zoom >= frame.comfortable:
            break
        folding = Folding(scene, rows, sizes)
        gained = _zoom(folding.bounds, frame)
        if gained > zoom * (_WORTH_A_ROW if zoom >= smallest else 1):
            zoom, best = gained, folding
        if folding.bounds.height * gained >= frame.box.height - 1:
            break  # more rows would only be higher
    if zoom < smallest:
        return None
    return Fitted(best.apply() if best else scene, sizes, zoom)


def _compact_scenes(layout: Layout) -> Iterator[Scene]:
    """The whole graph, then ever less of it."""
    graph = layout.graph
    if len(graph.nodes) <= _MOST_NODES:
        # Squeezed a little too far: `arrange` separates the slots again, by just enough.
        levels = {name: level * 0.45 for name, level in layout.levels.items()}
        yield arrange(components(graph, COMPACT), levels, COMPACT)
    in_order = [placed.node for placed in layout.scene.nodes]
    for count in sorted({min(count, len(in_order)) for count in _EXCERPTS}, reverse=True):
        yield arrange(components(_excerpt(graph, in_order[:count]), COMPACT), {}, COMPACT)


def _excerpt(graph: Graph, kept: list[Node]) -> Graph:
    """The first nodes without repeated edges, and one node that stands for all the others."""
    names = {node.id for node in kept}
    edges = {
        replace(edge, label=""): None
        for edge in graph.edges
        if edge.source in names and edge.target in names
    }
    if len(kept) == len(graph.nodes):
        return Graph(graph.nodes, tuple(edges))
    more = f"{len(graph.nodes) - len(kept)} more"
    rest = Node(max(names, key=len) + "+", more, muted=True, kind="more")
    leaving = [e.source for e in graph.edges if e.source in names and e.target not in names]
    ends = set(leaving) - {edge.source for edge in edges if not edge.loop} or set(leaving[-1:])
    onwards = [Edge(node.id, rest.id) for node in kept if node.id in ends]
    return Graph((*kept, rest), (*edges, *onwards))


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
        obstacles = _obstacles(scene)
        self._runs = [sorted(pair) for route in scene.routes for pair in pairwise(route.points)]
        self._cuts = self._choose_cuts(obstacles, count)
        self._severed = [self._levels_at(cut) for cut in self._cuts]
        self._rows: list[_Row] = []
        corners: list[Point] = []
        x = y = 0.0
        for number, box in enumerate(self._contents(obstacles)):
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

    def _choose_cuts(self, obstacles: list[Box], count: int) -> list[float]:
        ends = {placed.box.right for placed in self._scene.nodes}
        ends -= {
            placed.box.left for placed in self._scene.nodes
        }  # a cut there would strand an arrow
        costs = {}
        reach = obstacles[0].right
        for box in obstacles:
            # With no edge round the bend, nothing would explain a row that runs backwards.
            if box.left >= reach and reach in ends and (severed := self._levels_at(reach)):
                costs[reach] = _CROSSING_COST * len(severed)
            reach = max(reach, box.right)
        start = obstacles[0].left
        ideals = [start + (reach - start) * row / count for row in range(1, count) if costs]
        return sorted({min(costs, key=lambda x: abs(x - ideal) + costs[x]) for ideal in ideals})

    def _contents(self, obstacles: list[Box]) -> list[Box]:
        points: list[list[Point]] = [[] for _ in range(len(self._cuts) + 1)]
        for box in obstacles:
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


def _obstacles(scene: Scene) -> list[Box]:
    """What a cut must not go through, from left to right: all but the level runs of edges."""
    obstacles = [placed.box for placed in scene.nodes] + [r.pill for r in scene.routes if r.pill]
    for route in scene.routes:
        for (x0, y0), (x1, y1) in pairwise(route.points):
            if y0 != y1:
                pad = 1 if x0 == x1 else 0
                obstacles.append(
                    Box(min(x0, x1) - pad, min(y0, y1), max(x0, x1) + pad, max(y0, y1))
                )
    return sorted(obstacles)
