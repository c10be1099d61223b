"""Points, boxes and smooth lines, and the scene: a graph whose nodes and edges have places."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from marketplace.core.base.graph import Edge, Node

Point = tuple[float, float]
# Where a pen goes next: one point for a straight line, three for a cubic Bézier curve.
Stroke = tuple[Point, ...]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def corners(self) -> tuple[Point, Point]:
        return (self.left, self.top), (self.right, self.bottom)

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)


def bounds(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def simplified(points: Iterable[Point]) -> tuple[Point, ...]:
    """Drop the points that lie along a level run."""
    kept: list[Point] = []
    for point in points:
        if len(kept) > 1 and kept[-2][1] == kept[-1][1] == point[1]:
            kept[-1] = point
        elif not kept or kept[-1] != point:
            kept.append(point)
    return tuple(kept)


def smooth(points: Sequence[Point], radius: float) -> list[Stroke]:
    """The strokes from the first point on: diagonals become S-curves, and corners are rounded."""
    strokes: list[Stroke] = []
    for index, (start, end) in enumerate(pairwise(points)):
        after = points[min(index + 2, len(points) - 1)]
        if start[0] != end[0] and start[1] != end[1]:
            middle = (start[0] + end[0]) / 2
            strokes.append(((middle, start[1]), (middle, end[1]), end))
        elif _is_corner(start, end, after):
            # Two corners share a run, except the first and last runs.
            before_room = math.dist(start, end) / (1 if index == 0 else 2)
            after_room = math.dist(end, after) / (1 if index == len(points) - 3 else 2)
            reach = min(radius, before_room, after_room)
            handles = towards(end, start, reach * 0.45), towards(end, after, reach * 0.45)
            strokes += [(towards(end, start, reach),), (*handles, towards(end, after, reach))]
        else:
            strokes.append((end,))
    return strokes


def _is_corner(before: Point, at: Point, after: Point) -> bool:
    if after == at:
        return False
    return (before[0] == at[0] and at[1] == after[1]) or (before[1] == at[1] and at[0] == after[0])


def flattened(start: Point, strokes: Iterable[Stroke], steps: int = 12) -> list[Point]:
    """The same line as short straight pieces."""
    points = [start]
    for stroke in strokes:
        if len(stroke) == 3:
            (x0, y0), (x1, y1), (x2, y2), (x3, y3) = points[-1], *stroke
            for step in range(1, steps):
                t, u = step / steps, 1 - step / steps
                a, b, c, d = u * u * u, 3 * u * u * t, 3 * u * t * t, t * t * t
                points.append(
                    (a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3)
                )
        points.append(stroke[-1])
    return points


class Placed(NamedTuple):
    node: Node
    box: Box


class Route(NamedTuple):
    edge: Edge
    points: tuple[Point, ...]  # from source to target; `smooth` draws through them
    pill: Box | None = None  # the rounded box of the edge's label


@dataclass(frozen=True, slots=True)
class Scene:
    nodes: tuple[Placed, ...]
    routes: tuple[Route, ...]

    def bounds(self) -> Box:
        boxes = [placed.box for placed in self.nodes] + [r.pill for r in self.routes if r.pill]
        points = [corner for box in boxes for corner in box.corners]
        points += [point for route in self.routes for point in route.points]
        return bounds(points or [(0, 0)])

    def moved(self, dx: float, dy: float) -> "Scene":
        return Scene(
            tuple(Placed(node, box.moved(dx, dy)) for node, box in self.nodes),
            tuple(
                Route(edge, tuple((x + dx, y + dy) for x, y in points), pill and pill.moved(dx, dy))
                for edge, points, pill in self.routes
            ),
        )
