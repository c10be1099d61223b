"""The graph that a manifest draws, or implies."""

import pytest
from typer.testing import CliRunner

from marketplace.cli import init
from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.check import check_folder, check_upload
from tests.builders import workflow_files
from tests.core.workflows.manifests import accepted


def agents(count):
    return [
        {"role": f"role{n}", "provider": "pi", "model": "m", "parallel": n == 1}
        for n in range(count)
    ]


def test_a_topology_is_drawn_as_written_with_each_agents_model():
    changes = {"topology.edges.0.loop": True, "topology.nodes.0.fanOut": True}

    assert accepted(changes).graph == Graph(
        (
            Node("review", "Review", "codex", "gpt-5", fan_out=True),
            Node("merge", "Merge", muted=True, kind="git"),
        ),
        (Edge("review", "merge", "approved", loop=True),),
    )


@pytest.mark.parametrize("empty", [{}, {"topology": {"nodes": [], "edges": []}}])
def test_without_one_the_agents_form_a_chain(empty):
    graph = check_upload(workflow_files(agents=agents(2), **empty)).graph
    first, second = graph.nodes
    assert [(n.label, n.fan_out) for n in graph.nodes] == [("role0", False), ("role1", True)]
    assert graph.edges == (Edge(first.id, second.id),)
    assert graph.inferred


def test_without_agents_the_entrypoint_stands_alone():
    [node] = check_upload(workflow_files()).graph.nodes
    assert (node.label, node.muted) == ("main.ts", True)


@pytest.mark.parametrize(("count", "last"), [(64, "role63"), (65, "2 more agents")])
def test_a_long_chain_is_folded(count, last):
    graph = check_upload(workflow_files(agents=agents(count))).graph
    assert (len(graph.nodes), len(graph.edges), graph.nodes[-1].label) == (64, 63, last)


def test_a_drafted_diagram_shows_a_custom_agent_as_an_agent(tmp_path):
    (tmp_path / ".sandcastle").mkdir()
    (tmp_path / ".sandcastle/main.ts").write_text(
        """import { run, pi } from "@ai-hero/sandcastle";
        import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
        const agent = { buildPrintCommand: () => ({ command: "aid --model big" }) };
        await run({ name: "plan", agent: pi("m"), sandbox: docker(), prompt: "Plan." });
        await run({ name: "Code writer", agent, sandbox: docker(), prompt: "Write." });"""
    )

    CliRunner().invoke(init.app, [str(tmp_path), "--yes"], catch_exceptions=False)

    assert check_folder(tmp_path).graph.nodes == (
        Node("plan", "Plan", "pi", "m"),
        Node("code-writer", "Code writer", "custom", "big"),
    )
