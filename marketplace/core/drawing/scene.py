"""A graph with a place for everything."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from marketplace.core.base.graph import Edge, Node
from marketplace.core.drawing.geometry import Box, Point, bounds


class Placed(NamedTuple):
    node: Node
    box: Box


class Route(NamedTuple):
    edge: Edge
    points: tuple[Point, ...]  # from source to target; `geometry.smooth` draws through them
    pill: Box | None = None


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

    @classmethod
    def joined(cls, scenes: Iterable["Scene"]) -> "Scene":
        scenes = list(scenes)
        return cls(
            tuple(placed for scene in scenes for placed in scene.nodes),
            tuple(route for scene in scenes for route in scene.routes),
        )
