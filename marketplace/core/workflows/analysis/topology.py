"""A manifest's `topology`, inferred from the order in which the code runs its agents."""

import re
from typing import Any

from marketplace.core.base import limits
from marketplace.core.workflows.analysis.facts import AgentCall
from marketplace.core.workflows.analysis.flow import Flow
from marketplace.core.workflows.analysis.naming import title


def infer_topology(calls: list[AgentCall], flow: Flow) -> dict[str, Any]:
    roles = list(dict.fromkeys(choice.role for call in calls for choice in call.choices))
    ids: dict[str, str] = {}
    for number, role in enumerate(roles[: limits.GRAPH_NODES], start=1):
        name = re.sub(r"[\W_]+", "-", role.lower()).strip("-") or "agent"
        while name in ids.values():
            name = f"{name}-{number}"
        ids[role] = name
    links = {pair: loop for pair, loop in flow.edges.items() if set(pair) <= ids.keys()}
    if len(roles) == 1 and any(call.repeats for call in calls):
        links[roles[0], roles[0]] = True  # alone, `maxIterations` is the workflow's loop
    nodes = [
        {"id": name, "role": role, "label": title(role) or role}
        | ({"fanOut": True} if role in flow.fanned_out else {})
        for role, name in ids.items()
    ]
    forward: dict[str, list[str]] = {role: [] for role in ids}
    edges = []
    for (source, target), loop in links.items():
        goes_back = loop or _leads_to(forward, target, source)
        if not goes_back:
            forward[source].append(target)
        edges.append(
            {"from": ids[source], "to": ids[target]} | ({"loop": True} if goes_back else {})
        )
    return {"nodes": nodes, "edges": edges}


def _leads_to(forward: dict[str, list[str]], start: str, goal: str) -> bool:
    reached = [start]
    for role in reached:
        reached += [target for target in forward[role] if target not in reached]
    return goal in reached
