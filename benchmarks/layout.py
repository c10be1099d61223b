"""Placing a graph's nodes and routing its edges, against dagre and ELK."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from benchmarks.harness.generate import Generator
from benchmarks.harness.peers import Ask, node_peer, npm_name
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare, timed
from marketplace.core.base.graph import Graph
from marketplace.core.drawing.layout import lay_out
from marketplace.core.drawing.sizes import FULL, PILL_HEIGHT

GRAPHS, WARM_UP = 100, 100
TARGETS = {"@dagrejs/dagre": 1, "elkjs": 2}


def run(seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    with ExitStack() as running:
        sides = {"ours": timed(_ours)}
        for peer in TARGETS:
            sides[peer] = _theirs(running.enter_context(node_peer("layout.mjs", peer)))
        for size in (12, 50):
            graphs = [generator.graph(size) for _ in range(WARM_UP + GRAPHS)]
            medians = compare(sides, graphs[WARM_UP:], graphs[:WARM_UP])
            for peer, target in TARGETS.items():
                work = f"Layout of {size} nodes"
                yield Row(work, npm_name(peer), medians["ours"], medians[peer], target)


def _ours(graph: Graph) -> None:
    assert lay_out(graph).levels, "Graphviz failed, and the plain layout is not what we measure"


def _theirs(ask: Ask) -> Side[Graph]:
    def side(graph: Graph) -> float:
        reply = ask(_boxes(graph))
        assert reply["placed"] == len(graph.nodes)
        return float(reply["ms"])

    return side


def _boxes(graph: Graph) -> dict[str, Any]:
    """Peers cannot measure text, so they get ready sizes. Our time includes the measuring."""
    return {
        "nodes": [
            {"id": node.id, "width": FULL.node(node)[0], "height": FULL.node(node)[1]}
            for node in graph.nodes
        ],
        "edges": [
            {
                "source": edge.source,
                "target": edge.target,
                "label": {"width": FULL.pill(edge), "height": PILL_HEIGHT} if edge.label else None,
            }
            for edge in graph.edges
        ],
    }
