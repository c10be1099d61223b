"""Whether a manifest's diagram shows the agents in the order in which the code runs them."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import chain, islice, permutations
from typing import Literal

from marketplace.core.base.text import quoted
from marketplace.core.workflows.roles import role_key, roles_meant
from marketplace.core.workflows.summary import Json

Verdict = Literal["agrees", "disagrees", "unchecked", "inferred"]

_DIFFERENCES = 5


@dataclass(frozen=True)
class DiagramCheck:
    verdict: Verdict
    summary: str
    differences: tuple[str, ...] = ()


def compare_diagram(manifest: Json, analysis: Json) -> DiagramCheck:
    """Takes the stored manifest and analysis. Steps with no agent only link other steps."""
    drawn, coded = manifest.get("topology"), analysis.get("topology") or {"nodes": [], "edges": []}
    if not drawn or not drawn["nodes"]:
        return DiagramCheck("inferred", "The diagram is inferred, not drawn by the author.")
    steps = _agent_steps(drawn, coded)
    found = chain(_order(drawn, coded, steps), _fan_out(drawn, coded, steps))
    if differences := tuple(islice(found, _DIFFERENCES)):
        return DiagramCheck("disagrees", "The diagram disagrees with the code.", differences)
    agents = [node for node in drawn["nodes"] if node.get("role")]
    shown = {step for own in steps.values() for step in own}
    is_whole = shown == set(_ids_by_role(coded).values())
    if not steps or not is_whole or any(node["id"] not in steps for node in agents):
        summary = "The diagram could not be checked: its steps and the code's do not all pair up."
        return DiagramCheck("unchecked", summary)
    summary = "The diagram agrees with the order in which the code runs its agents."
    others = {(node["id"], node["label"]) for node in drawn["nodes"] if node["id"] not in steps}
    if not others <= {(node["id"], node["label"]) for node in coded["nodes"]}:
        summary += " Its other steps are the author's word."
    elif others:
        summary += " Its other steps are in the code or the prompts."
    return DiagramCheck("agrees", summary)


def _ids_by_role(coded: Json) -> dict[str, str]:
    return {node["role"]: node["id"] for node in coded["nodes"] if node["role"]}


def _agent_steps(drawn: Json, coded: Json) -> dict[str, set[str]]:
    """For each drawn node that stands for an agent, the ids of the code's steps for it."""
    ids = _ids_by_role(coded)
    declared = [node["role"] for node in drawn["nodes"] if node.get("role")]
    meant = roles_meant(declared, ids)
    taken = {role for roles in meant.values() for role in roles}
    spare = [role for role in ids if role not in taken]
    if len(unmatched := [role for role in meant if not meant[role]]) == len(spare) == 1:
        meant[unmatched[0]] = spare  # a call with no name may be given any role
    steps = {}
    for node in drawn["nodes"]:
        # A custom agent cannot be declared, so its node has only a name.
        names = () if node.get("kind") else (role_key(node["id"]), role_key(node["label"]))
        roles = meant.get(node.get("role"), [role for role in spare if role_key(role) in names])
        if roles:
            steps[node["id"]] = {ids[role] for role in roles}
    return steps


def _order(drawn: Json, coded: Json, steps: dict[str, set[str]]) -> Iterator[str]:
    labels = {node["id"]: quoted(node["label"]) for node in drawn["nodes"]}
    # Nodes that stand for the same agent count as one, under the first one's label.
    twins: dict[frozenset[str], set[str]] = {}
    names: dict[frozenset[str], str] = {}
    for node, own in steps.items():
        twins.setdefault(frozenset(own), set()).add(node)
        names.setdefault(frozenset(own), labels[node])
    diagram, code = _Paths(drawn["edges"]), _Paths(coded["edges"])
    for first, second in permutations(twins, 2):
        one, other, name, later = twins[first], twins[second], names[first], names[second]
        if code.leads(first, second):
            if not diagram.relates(one, other):
                yield f"The code runs {name} before {later}, but the diagram does not show it."
        elif diagram.leads(one, other):
            claim = f"The diagram has {name} before {later}"
            if code.leads(second, first) and not diagram.leads(other, one):
                yield f"{claim}, but the code runs {later} first."
            elif not code.leads(first, second, looping=True):
                yield f"{claim}, but in the code the one does not lead to the other."
        elif diagram.loops(one, other) and not code.leads(first, second, looping=True):
            yield f"The diagram goes back from {name} to {later}, but the code never does."


def _fan_out(drawn: Json, coded: Json, steps: dict[str, set[str]]) -> Iterator[str]:
    fanned_out = {node["id"] for node in coded["nodes"] if node.get("fanOut")}
    for node in drawn["nodes"]:
        own, label = steps.get(node["id"], set()), quoted(node["label"])
        if len(own) != 1:
            continue  # it is not known which of several roles run together
        if node.get("fanOut") and not own & fanned_out:
            yield f"The diagram fans {label} out, but the code runs one at a time."
        elif not node.get("fanOut") and own & fanned_out and [*steps.values()].count(own) == 1:
            yield f"The diagram has one {label}, but the code runs several at once."


class _Paths:
    """What leads to what in a topology. Each question is of two sets of node ids."""

    def __init__(self, edges: list[Json]) -> None:
        self._back = [(edge["from"], edge["to"]) for edge in edges if edge.get("loop")]
        self._forward = _later(edge for edge in edges if not edge.get("loop"))
        self._ever = _later(edges)

    def leads(self, starts: Set[str], ends: Set[str], *, looping: bool = False) -> bool:
        later = self._ever if looping else self._forward
        return any(not ends.isdisjoint(later.get(start, ())) for start in starts)

    def loops(self, starts: Set[str], ends: Set[str]) -> bool:
        return any(start in starts and end in ends for start, end in self._back)

    def relates(self, one: Set[str], other: Set[str]) -> bool:
        """In order, or as branches: the code's steps that may be skipped are read as a chain."""
        branch = any(later & one and later & other for later in self._forward.values())
        return branch or self.leads(one, other) or self.leads(other, one)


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
