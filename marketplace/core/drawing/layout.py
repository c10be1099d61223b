"""Lays out a graph once, for every drawing of it."""

import logging
from dataclasses import dataclass
from typing import Any, Self

from marketplace.core.base.graph import Graph
from marketplace.core.drawing import graphviz
from marketplace.core.drawing.arrange import arrange, ask_graphviz
from marketplace.core.drawing.columns import components
from marketplace.core.drawing.geometry import Box, Placed, Route, Scene
from marketplace.core.drawing.sizes import FULL

_FEW_SLOTS = 100  # Graphviz places these in under 10 ms, and a largest graph's in 500

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Layout:
    graph: Graph
    scene: Scene
    levels: dict[str, float]  # each slot's y from Graphviz; empty in a plain layout

    def to_json(self) -> dict[str, Any]:
        nodes, edges = self.graph.nodes, self.graph.edges
        return {
            "graph": self.graph.to_json(),
            "nodes": [[nodes.index(node), list(box)] for node, box in self.scene.nodes],
            "routes": [
                [edges.index(edge), [list(point) for point in points], pill and list(pill)]
                for edge, points, pill in self.scene.routes
            ],
            "levels": self.levels,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        graph = Graph.from_json(data["graph"])
        nodes = tuple(Placed(graph.nodes[number], Box(*box)) for number, box in data["nodes"])
        routes = tuple(
            Route(graph.edges[number], tuple((x, y) for x, y in points), pill and Box(*pill))
            for number, points, pill in data["routes"]
        )
        return cls(graph, Scene(nodes, routes), data["levels"])


def lay_out(graph: Graph, *, quickly: bool = False) -> Layout:
    """With `quickly`, a large graph gets a plain layout."""
    found = components(graph, FULL)
    slots = sum(len(column) for it in found for column in it.columns.values())
    try:
        levels = {} if quickly and slots > _FEW_SLOTS else ask_graphviz(found, FULL)
    except graphviz.GraphvizError as error:
        logger.warning("Using a plain layout for a graph of %d nodes. %s", len(graph.nodes), error)
        levels = {}
    return Layout(graph, arrange(found, levels, FULL), levels)


def graphviz_problem() -> str | None:
    """Why Graphviz cannot run here, naming any missing system library."""
    try:
        graphviz.run("digraph {}")
    except graphviz.GraphvizError as error:
        return str(error)
    return None
