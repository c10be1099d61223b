"""A deck's dependencies as a graph to draw. One that is past the limits is folded."""

from collections.abc import Mapping

from marketplace.core.base import limits
from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.decks.resolver import Candidate

_MORE = "more"  # no deck's name, since those start with "@"


def dependency_graph(
    root: Candidate,
    chosen: Mapping[str, Candidate],
    note: str = "",
    states: Mapping[str, str] | None = None,
) -> Graph:
    """A deck that is needed but not `chosen` is drawn muted, with its constraint and the note.

    `states` gives a word, such as "blocked", to follow a chosen deck's version.
    """
    nodes = {root.name: Node(root.name, root.name, detail=root.version)}
    first_edges, other_edges = [], []
    queue = [root]
    for parent in queue:
        for name, constraint in sorted(parent.requires.items()):
            if name in nodes:
                other_edges.append(Edge(parent.name, name))
                continue
            first_edges.append(Edge(parent.name, name))
            if name in chosen:
                state = f" · {states[name]}" if states and name in states else ""
                nodes[name] = Node(name, name, detail=chosen[name].version + state)
                queue.append(chosen[name])
            else:
                detail = f"{constraint.strip()} {note}".strip()
                nodes[name] = Node(name, name, detail=detail, muted=True, kind="deck")
    return _folded(list(nodes.values()), first_edges + other_edges)


def _folded(nodes: list[Node], edges: list[Edge]) -> Graph:
    """Keeps the nearest decks. The edges that first reach each one come first, and so stay."""
    if len(nodes) > limits.GRAPH_NODES:
        nodes, rest = nodes[: limits.GRAPH_NODES - 1], nodes[limits.GRAPH_NODES - 1 :]
        nodes.append(Node(_MORE, f"{len(rest):,} more decks", muted=True, kind="more"))
        hidden = {node.id for node in rest}
        shown = (edge for edge in edges if edge.source not in hidden)
        redirected = (Edge(e.source, _MORE) if e.target in hidden else e for e in shown)
        edges = list(dict.fromkeys(redirected))
    return Graph(tuple(nodes), tuple(edges[: limits.GRAPH_EDGES]))
