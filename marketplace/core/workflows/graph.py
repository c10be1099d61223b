"""The graph that a manifest draws, or else the one that its code implies."""

from dataclasses import replace
from itertools import pairwise
from posixpath import basename
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.workflows.analysis.sandcastle.agents import PROVIDERS
from marketplace.core.workflows.manifest.model import Agent, Manifest, Topology, TopologyNode
from marketplace.core.workflows.roles import role_key


def graph_of(manifest: Manifest, analysis: dict[str, Any]) -> Graph:
    if manifest.topology and manifest.topology.nodes:
        return _drawn(manifest.topology, manifest.agents, analysis)
    if 0 < len({agent["role"] for agent in analysis["agents"]}) <= limits.GRAPH_NODES:
        return _inferred(analysis, manifest.agents)
    if manifest.agents:
        return _chain(manifest.agents)
    node = Node("entrypoint", basename(manifest.sandcastle.entrypoint), muted=True)
    return Graph((node,), inferred=True)


def _drawn(topology: Topology, agents: list[Agent], analysis: dict[str, Any]) -> Graph:
    by_role = {agent.role: agent for agent in reversed(agents)}
    # A manifest cannot declare a custom agent, so its node is matched to the code by name.
    undeclarable = [it for it in analysis["agents"] if it["provider"] not in PROVIDERS.values()]
    by_name = {role_key(agent["role"]): agent for agent in reversed(undeclarable)}
    nodes = []
    for node in topology.nodes:
        drawn = _node(node, by_role.get(node.role or ""))
        found = by_name.get(role_key(node.id)) or by_name.get(role_key(node.label))
        if found and drawn.muted and not node.kind:
            drawn = replace(
                drawn, provider=found["provider"] or "", detail=found["model"] or "", muted=False
            )
        nodes.append(drawn)
    return Graph(tuple(nodes), _edges(topology))


def _node(node: TopologyNode, agent: Agent | None) -> Node:
    return Node(
        node.id,
        node.label,
        provider=agent.provider if agent else "",
        detail=agent.model if agent else "",
        muted=agent is None,
        kind=node.kind or "",
        fan_out=node.fan_out,
    )


def _inferred(analysis: dict[str, Any], declared: list[Agent]) -> Graph:
    topology = Topology.model_validate(analysis["topology"])
    found = {agent["role"]: agent for agent in reversed(analysis["agents"])}
    models = {role_key(agent.role): agent.model for agent in reversed(declared)}
    nodes = []
    for node in topology.nodes:
        if node.role is None:
            nodes.append(_node(node, None))
            continue
        agent = found.get(node.role, {})
        model = agent.get("model") or models.get(role_key(node.role), "")
        provider = agent.get("provider") or ""
        nodes.append(Node(node.id, node.role, provider, model, fan_out=node.fan_out))
    return Graph(tuple(nodes), _edges(topology), inferred=True)


def _edges(topology: Topology) -> tuple[Edge, ...]:
    return tuple(Edge(e.source, e.target, e.label or "", e.loop) for e in topology.edges)


def _chain(agents: list[Agent]) -> Graph:
    nodes = [
        Node(f"agent-{number}", agent.role, agent.provider, agent.model, fan_out=agent.parallel)
        for number, agent in enumerate(agents, start=1)
    ]
    if len(nodes) > limits.GRAPH_NODES:
        shown = limits.GRAPH_NODES - 1
        nodes[shown:] = [Node("more", f"{len(nodes) - shown} more agents", muted=True)]
    edges = (Edge(source.id, target.id) for source, target in pairwise(nodes))
    return Graph(tuple(nodes), tuple(edges), inferred=True)
