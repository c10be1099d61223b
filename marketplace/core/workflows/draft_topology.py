"""A drafted manifest's topology: the inferred one, or the author's own brought up to date."""

from typing import Any

from marketplace.core.base import limits
from marketplace.core.workflows.roles import role_key
from marketplace.core.workflows.working_folder import objects_in

Json = dict[str, Any]


def redrawn(earlier: Json, inferred: Json, roles: dict[str, str], agents: list[Json]) -> Json:
    """`roles` gives the manifest's role for each of the code's."""
    nodes = [node | {"role": roles.get(node["role"])} for node in inferred["nodes"]]
    fresh = {"nodes": nodes, "edges": inferred["edges"]}
    drawn = [node for node in objects_in(earlier.get("nodes")) if isinstance(node.get("id"), str)]
    edges = objects_in(earlier.get("edges"))
    if not drawn:
        return fresh
    declared = {role_key(agent["role"]): agent["role"] for agent in reversed(agents)}
    kept = [node for node in drawn if _is_current(node, declared)]
    exact = [agent["role"] for agent in agents]
    for node in kept:
        if node.get("role") and node["role"] not in exact:
            node["role"] = declared[role_key(node["role"])]
    if all(_is_plain(node) for node in drawn) and not any("label" in edge for edge in edges):
        if _roles(drawn) == _roles(nodes):
            return earlier  # only an author's choice of arrows could differ
        return _with_labels(fresh, kept)
    return earlier | _extended(kept, edges, fresh)


def _is_current(node: Json, declared: dict[str, str]) -> bool:
    return not node.get("role") or role_key(str(node["role"])) in declared


def _is_plain(node: Json) -> bool:
    """Whether it could have been drafted."""
    return bool(node.get("role")) and set(node) <= {"id", "role", "label", "fanOut"}


def _roles(nodes: list[Json]) -> set[tuple[str, bool]]:
    return {(str(node.get("role")), bool(node.get("fanOut"))) for node in nodes}


def _with_labels(fresh: Json, kept: list[Json]) -> Json:
    labels = {node["role"]: node["label"] for node in kept if "label" in node}
    nodes = [node | {"label": labels.get(node["role"], node["label"])} for node in fresh["nodes"]]
    return fresh | {"nodes": nodes}


def _extended(kept: list[Json], edges: list[Json], fresh: Json) -> Json:
    """The author's drawing, less the agents that are gone, with the new ones joined in."""
    by_role = {node["role"]: node["id"] for node in reversed(kept) if node.get("role")}
    taken = [node["id"] for node in kept]
    ids: dict[str, str] = {}
    added: dict[str, Json] = {}
    for node in (node for node in fresh["nodes"] if node["role"]):
        name = by_role.get(node["role"])
        if name is None and len(taken) < limits.GRAPH_NODES:
            name = node["id"]
            while name in taken:
                name += "-2"
            taken.append(name)
            added[node["id"]] = node | {"id": name}
        if name:
            ids[node["id"]] = name
    joins = [
        edge | {"from": ids[edge["from"]], "to": ids[edge["to"]]}
        for edge in fresh["edges"]
        if edge["from"] in ids and edge["to"] in ids
        if edge["from"] in added or edge["to"] in added
    ]
    edges = [edge for edge in edges if edge.get("from") in taken and edge.get("to") in taken]
    return {"nodes": [*kept, *added.values()], "edges": [*edges, *joins][: limits.GRAPH_EDGES]}
