"""Whether a manifest's diagram shows the agents in the order in which the code runs them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, permutations
from typing import Any, Literal

from marketplace.packages.text import quoted
from marketplace.workflows.agent_checks import role_key, roles_meant

Json = dict[str, Any]
Verdict = Literal["agrees", "disagrees", "unchecked", "inferred"]

_DIFFERENCES = 5


@dataclass(frozen=True)
class DiagramCheck:
    verdict: Verdict
    summary: str
    differences: tuple[str, ...] = ()


def compare_diagram(manifest: Json, analysis: Json) -> DiagramCheck:
    """Takes both as they are stored. Steps that no agent does are only passed through."""
    drawn, coded = manifest.get("topology"), analysis.get("topology") or {"nodes": [], "edges": []}
    if not drawn or not drawn["nodes"]:
        return DiagramCheck("inferred", "The diagram is inferred, not drawn by the author.")
    steps = _agent_steps(drawn, coded)
    differences = tuple(islice(_differences(drawn, coded, steps), _DIFFERENCES))
    if differences:
        return DiagramCheck("disagrees", "The diagram disagrees with the code.", differences)
    agents = [node for node in drawn["nodes"] if node.get("role")]
    shown = {step for own in steps.values() for step in own}
    if not steps or len(shown) < len(coded["nodes"]) or any(n["id"] not in steps for n in agents):
        summary = "The diagram could not be checked: its steps and the code's do not all pair up."
        return DiagramCheck("unchecked", summary)
    summary = "The diagram agrees with the order in which the code runs its agents."
    if len(steps) < len(drawn["nodes"]):
        summary += " Its other steps are the author's word."
    return DiagramCheck("agrees", summary)


def _agent_steps(drawn: Json, coded: Json) -> dict[str, set[str]]:
    """For each drawn node that stands for an agent, the ids of the code's steps for it."""
    ids = {node["role"]: node["id"] for node in coded["nodes"]}
    declared = [node["role"] for node in drawn["nodes"] if node.get("role")]
    meant = roles_meant(declared, ids)
    taken = {role for roles in meant.values() for role in roles}
    spare = [role for role in ids if role not in taken]
    if len(unmatched := [role for role in meant if not meant[role]]) == len(spare) == 1:
        meant[unmatched[0]] = spare  # a call with no name may be given any role
    steps = {}
    for node in drawn["nodes"]:
        # A hand-made agent cannot be declared, so its node has only a name.
        names = () if node.get("kind") else (role_key(node["id"]), role_key(node["label"]))
        roles = meant.get(node.get("role"), [role for role in spare if role_key(role) in names])
        if roles:
            steps[node["id"]] = {ids[role] for role in roles}
    return steps


def _differences(drawn: Json, coded: Json, steps: dict[str, set[str]]) -> Iterator[str]:
    labels = {node["id"]: quoted(node["label"]) for node in drawn["nodes"]}
    drawn_after = _later(edge for edge in drawn["edges"] if not edge.get("loop"))
    coded_after = _later(edge for edge in coded["edges"] if not edge.get("loop"))
    coded_ever = _later(coded["edges"])

    def leads(later: dict[str, set[str]], first: str, second: str) -> bool:
        return any(steps[second] & later.get(step, set()) for step in steps[first])

    def is_drawn(first: str, second: str) -> bool:
        """By these nodes, or by others for the same agents."""
        return any(
            steps.get(later) == steps[second]
            for node in steps
            if steps[node] == steps[first]
            for later in drawn_after.get(node, ())
        )

    for first, second in permutations(steps, 2):
        if second not in drawn_after.get(first, ()) or steps[first] & steps[second]:
            continue
        claim = f"The diagram has {labels[first]} before {labels[second]}"
        if leads(coded_after, first, second):
            continue
        if leads(coded_after, second, first) and not is_drawn(second, first):
            yield f"{claim}, but the code runs {labels[second]} first."
        elif not leads(coded_ever, first, second):
            yield f"{claim}, but in the code it does not lead there."
    fanned_out = {node["id"] for node in coded["nodes"] if node.get("fanOut")}
    stacked = {s for n in drawn["nodes"] if n.get("fanOut") for s in steps.get(n["id"], ())}
    for node in drawn["nodes"]:
        own = steps.get(node["id"], set())
        if len(own) == 1 and node.get("fanOut") and not own & fanned_out:
            yield f"The diagram fans {labels[node['id']]} out, but the code runs one at a time."
        elif own & fanned_out - stacked and sum(own == other for other in steps.values()) == 1:
            yield f"The diagram has one {labels[node['id']]}, but the code runs several at once."


def _later(edges: Iterable[Json]) -> dict[str, set[str]]:
    """For each node, all that these edges lead to from it."""
    later: dict[str, set[str]] = {}
    for edge in edges:
        later.setdefault(edge["from"], set()).add(edge["to"])
    for middle in later:
        for reached in later.values():
            if middle in reached:
                reached |= later[middle]
    return later
