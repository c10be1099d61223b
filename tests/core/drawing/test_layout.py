import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings

from marketplace.core.base.graph import Edge, Graph
from marketplace.core.drawing import graphviz
from marketplace.core.drawing.fit import Frame, fit
from marketplace.core.drawing.geometry import Box, bounds, flattened, smooth
from marketplace.core.drawing.layout import Layout, graphviz_problem, lay_out
from tests.core.drawing.graphs import SHAPES, agent, chain, graphs

FRAME = Frame(Box(0, 0, 700, 400), largest=2, comfortable=1, smallest=0.6, smallest_detailed=0.8)


def overlap(a, b):
    return (
        min(a.right, b.right) - max(a.left, b.left)
        > 0
        < min(a.bottom, b.bottom) - max(a.top, b.top)
    )


def assert_tidy(scene):
    nodes = {placed.node.id: placed.box for placed in scene.nodes}
    pills = [route.pill for route in scene.routes if route.pill]
    assert not [pair for pair in combinations([*nodes.values(), *pills], 2) if overlap(*pair)]
    for edge, points, _ in scene.routes:
        for (x, y), box in ((points[0], nodes[edge.source]), (points[-1], nodes[edge.target])):
            assert math.isclose(max(abs(x - box.x) / box.width, abs(y - box.y) / box.height), 0.5)
        for piece in pairwise(flattened(points[0], smooth(points, 14), steps=6)):
            line = bounds(piece)
            assert not [
                box
                for box in nodes.values()
                if box.left + 0.1 < line.right
                and line.left < box.right - 0.1
                and box.top + 0.1 < line.bottom
                and line.top < box.bottom - 0.1
            ], edge


def assert_fits(layout):
    fitted = fit(layout, FRAME)
    box = fitted.scene.bounds()
    assert_tidy(fitted.scene)
    assert fitted.zoom >= FRAME.smallest
    assert box.width * fitted.zoom <= FRAME.box.width + 0.01
    assert box.height * fitted.zoom <= FRAME.box.height + 0.01


@settings(max_examples=100, derandomize=True, deadline=None)
@given(graphs())
def test_nothing_overlaps_and_no_edge_crosses_a_node(graph):
    layout = lay_out(graph)
    assert len(layout.scene.nodes) == len(graph.nodes)
    assert len(layout.scene.routes) == len(graph.edges)
    assert_tidy(layout.scene)
    assert_fits(layout)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_tidy_and_survives_storage(shape):
    layout = lay_out(SHAPES[shape])
    assert layout.levels
    assert_tidy(layout.scene)
    assert_fits(layout)
    assert Layout.from_json(json.loads(json.dumps(layout.to_json()))) == layout


@pytest.mark.parametrize("loop", [True, False])
def test_an_edge_back_does_not_reorder_the_flow(loop):
    graph = chain([agent(name) for name in "abcd"], Edge("d", "b", loop=loop))
    shuffled = Graph(graph.nodes[::-1], graph.edges[::-1])
    placed = sorted(lay_out(shuffled).scene.nodes, key=lambda placed: placed.box.x)
    assert [node.id for node, _ in placed] == list("abcd")
    assert len({box.y for _, box in placed}) == 1


def test_parallel_edges_are_drawn_apart():
    first, second = lay_out(chain([agent("a"), agent("b")], Edge("a", "b"))).scene.routes
    assert first.points != second.points


def test_a_long_chain_is_folded_whole():
    scene = fit(lay_out(SHAPES["long"]), FRAME).scene
    assert len(scene.nodes) == 12
    assert len({box.y for _, box in scene.nodes}) > 1


def test_threads_get_their_own_answers():
    shapes = [SHAPES[name] for name in ("review", "diamond", "long", "knots")] * 5
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lay_out, shapes)) == [lay_out(graph) for graph in shapes]


def test_graphviz_recovers_from_a_timeout():
    assert graphviz_problem() is None
    slow = "".join(f"{a}->{b};" for a, b in combinations(range(60), 2))
    with pytest.raises(graphviz.GraphvizError, match="timed out"):
        graphviz.run(f"digraph {{{slow}}}", seconds=0.01)
    assert lay_out(SHAPES["review"]).levels


def run_python(code, **environment):
    start = "from marketplace.core.drawing.layout import *\n"
    start += "from tests.core.drawing.graphs import SHAPES\n"
    command = [sys.executable, "-c", start + code]
    return subprocess.run(
        command,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
        timeout=60,
    )


def test_a_daemonic_fork_has_graphviz_too():
    result = run_python(
        "import multiprocessing\n"
        "graph = SHAPES['diamond']\n"
        "before = lay_out(graph)\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    print(pool.map(lay_out, [graph] * 8) == [before] * 8, lay_out(graph) == before)"
    )
    assert (result.stdout, result.stderr) == ("True True\n", "")


def test_without_graphviz_the_layout_is_plain_and_the_cause_is_named(tmp_path):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: no such file')")
    result = run_python(
        "import json\n"
        "print(json.dumps([graphviz_problem(), [lay_out(g).to_json() for g in SHAPES.values()]]))",
        PYTHONPATH=str(tmp_path),
    )
    problem, layouts = json.loads(result.stdout)
    assert "libX11.so.6" in problem
    assert "libX11.so.6" in result.stderr
    for layout in map(Layout.from_json, layouts):
        assert not layout.levels
        assert_tidy(layout.scene)
