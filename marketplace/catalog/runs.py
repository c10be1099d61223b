"""What a version runs, for its page, its diagram and its file viewer."""

from dataclasses import dataclass

from marketplace.catalog.models import Version
from marketplace.catalog.models.package import path_of
from marketplace.packages.graph import Graph, Node
from marketplace.workflows import summary
from marketplace.workflows.graph import namesakes

SHOWN = 6


@dataclass(frozen=True)
class Group:
    place: str
    heading: str
    shown: list[summary.Action]
    folded: list[summary.Action]


def groups(version: Version) -> list[Group]:
    return [
        Group(place, summary.HEADINGS[place], actions[:SHOWN], actions[SHOWN:])
        for place, actions in summary.by_place(version.manifest, version.analysis).items()
    ]


def marked_lines(version: Version, path: str) -> dict[int, str]:
    """The lines of a file that run something, each with what it does."""
    return {
        line: f"{action.heading}: {action.label.lower()}"
        for action in reversed(summary.actions(version.manifest, version.analysis))
        if action.file == path
        for line in range(action.line, action.end_line + 1)
    }


def node_links(version: Version, graph: Graph, paths: set[str]) -> dict[str, str]:
    """A deck leads to its page, an agent to its prompt or call, other steps to the entrypoint."""
    if version.package.kind == "deck":
        return {node.id: path_of("deck", node.id) for node in graph.nodes[1:] if not node.muted}
    entrypoint = version.manifest["sandcastle"]["entrypoint"]
    topology = version.manifest.get("topology") or version.analysis.get("topology") or {}
    roles = {node["id"]: node["role"] for node in topology.get("nodes", ())}
    found: list[summary.Json] = version.analysis.get("agents", [])
    agents = {agent["role"]: agent for agent in reversed(found)}
    namesake = namesakes(found)

    def agent_of(node: Node) -> summary.Json:
        if role := roles.get(node.id):
            return agents.get(role, {})
        # The node of an agent that the workflow makes itself has no role.
        return {} if node.muted else namesake(node) or {}

    def link(agent: summary.Json) -> str:
        if agent.get("promptFile") in paths:
            return version.file_url(agent["promptFile"])
        if agent.get("file") in paths:
            return f"{version.file_url(agent['file'])}#L{agent['line']}"
        return version.file_url(entrypoint)

    return {node.id: link(agent_of(node)) for node in graph.nodes}
