"""Fits a diagram into a fixed frame: by folding it, then dropping detail, then steps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.drawing.arrange import arrange
from marketplace.core.drawing.columns import islands
from marketplace.core.drawing.fold import Folding
from marketplace.core.drawing.geometry import Box
from marketplace.core.drawing.layout import Layout
from marketplace.core.drawing.scene import Scene
from marketplace.core.drawing.sizes import COMPACT, FULL, Sizes

_MOST_ROWS = 4
_MOST_NODES = 24
_EXCERPTS = (11, 8, 5, 3, 1)  # how many nodes to try keeping
_WORTH_A_ROW = 1.2  # a fold must make the drawing this much larger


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
        # Squeezed a little too far: `arrange` parts them again, by just enough.
        levels = {name: level * 0.45 for name, level in layout.levels.items()}
        yield arrange(islands(graph, COMPACT), levels, COMPACT)
    in_order = [placed.node for placed in layout.scene.nodes]
    for count in sorted({min(count, len(in_order)) for count in _EXCERPTS}, reverse=True):
        yield arrange(islands(_excerpt(graph, in_order[:count]), COMPACT), {}, COMPACT)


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
