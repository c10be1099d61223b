"""A `workflow.json` worked out from the code. What an author has written in one is kept."""

import re
from collections.abc import Iterable
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.json_document import as_object
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, shortened
from marketplace.core.workflows.analysis.analyse import Analysis, Settings
from marketplace.core.workflows.analysis.domain.facts import Choice
from marketplace.core.workflows.analysis.host.environment import EXAMPLE, NAME
from marketplace.core.workflows.analysis.steps import INSTALL, READ, TEST, is_drafted, with_steps
from marketplace.core.workflows.checks.agents import is_declarable, runs_as
from marketplace.core.workflows.checks.code import network_note, shipped_blocks
from marketplace.core.workflows.roles import role_key
from marketplace.core.workflows.summary import Json
from marketplace.core.workflows.working_folder import objects_in

RUN_TIME_MODEL = "chosen at run time"
SET_BY_CODE = "The workflow sets this itself. You need not supply it."
# The end of a comment's line that is a sentence with no full stop: a capital follows, and its
# last word does not lead on to that.
_UNMARKED_END = re.compile(
    r"\b(?!(?:an?|the|and|or|at|by|for|from|in|of|on|to|with|your)\n)(\w++\)?)\n(?=[A-Z][a-z])"
)


def draft_manifest(
    earlier: Json, about: Json, settings: Settings, analysis: Analysis, files: FileSet
) -> Json:
    """`about` has the fields that the code cannot tell, such as the name."""
    agents, roles = _agents(objects_in(earlier.get("agents")), analysis)
    sandcastle = {"versionRange": settings.version_range, "entrypoint": settings.entrypoint}
    disclosures = {
        "hostHooks": [redact(command) for command in analysis.commands("host")],
        "sandboxHooks": [redact(command) for command in analysis.commands("sandbox")],
        "usesShellExpansion": bool(shipped_blocks(analysis, files, settings.version_range)),
    }
    written = as_object(earlier.get("disclosures")).get("networkAccess")
    if not str(written or "").strip() and (note := network_note(analysis)):
        disclosures["networkAccess"] = note
    derived = {
        "sandcastle": as_object(earlier.get("sandcastle")) | sandcastle,
        "sandboxProviders": _sandboxes(
            earlier.get("sandboxProviders"), [*analysis.facts.sandboxes]
        ),
        "agents": agents,
        "env": _env(objects_in(earlier.get("env")), analysis, has_example=EXAMPLE in files),
        "disclosures": as_object(earlier.get("disclosures")) | disclosures,
        "topology": _topology(as_object(earlier.get("topology")), analysis, roles, agents),
        "files": sorted(files),
    }
    return earlier | {"schemaVersion": 1} | about | derived


def _agents(earlier: list[Json], analysis: Analysis) -> tuple[list[Json], dict[str, str]]:
    """The agents, and the manifest's role for each role in the code."""
    choices = dict.fromkeys(choice for call in analysis.calls for choice in call.choices)
    in_code = {role_key(choice.role) for choice in choices}
    unused = [agent for agent in earlier if isinstance(agent.get("role"), str)]
    agents: dict[str, Json] = {}
    roles: dict[str, str] = {}
    for choice in choices:
        key = role_key(roles.get(choice.role, choice.role))
        same_role = [agent for agent in agents.values() if role_key(agent["role"]) == key]
        if twin := next((a for a in same_role if runs_as(choice, a["provider"], a["model"])), None):
            roles.setdefault(choice.role, twin["role"])
            continue
        written = _take_authored(unused, choice, in_code)
        if not written and not is_declarable(choice):
            continue
        agent = {"role": choice.role} | written
        if not runs_as(choice, agent.get("provider"), agent.get("model")) or "model" not in agent:
            model = choice.models[0] if choice.models else RUN_TIME_MODEL
            agent |= {"provider": choice.provider, "model": model}
        if agent["role"] in agents:
            other = (
                agent["model"]
                if same_role and same_role[0]["provider"] == choice.provider
                else choice.provider
            )
            agent["role"] = f"{choice.role} ({other})"
        if choice.role in analysis.fanned_out:
            agent["parallel"] = True
        elif agent.get("parallel"):
            agent["parallel"] = False
        agents[agent["role"] if agent["role"] not in agents else f"{len(agents)}"] = agent
        roles.setdefault(choice.role, agent["role"])
    return list(agents.values()), roles


def _take_authored(unused: list[Json], choice: Choice, in_code: set[str]) -> Json:
    """The author's entry for an agent. One with no fixed name may have been given any role."""
    same = [agent for agent in unused if role_key(agent["role"]) == role_key(choice.role)]
    renamed = [a for a in unused if not choice.named and role_key(a["role"]) not in in_code]
    fitting = [a for a in same + renamed if runs_as(choice, a.get("provider"), a.get("model"))]
    return unused.pop(unused.index((fitting or same)[0])) if fitting or same else {}


def _sandboxes(earlier: object, found: list[str]) -> list[Any]:
    """The author's list of sandboxes, if it includes all that the code uses, or else the code's."""
    return earlier if isinstance(earlier, list) and all(f in earlier for f in found) else found


def _env(earlier: list[Json], analysis: Analysis, has_example: bool) -> list[Json]:
    variables: dict[str, Json] = {}
    for name, entry in analysis.example.items():
        if entry.active:
            variables[name] = {"name": name, "required": not entry.has_value}
            sentences = _UNMARKED_END.sub(r"\1. ", redact(entry.comment))
            if comment := one_line(" ".join(sentences.split())):
                variables[name]["description"] = shortened(comment, limits.DESCRIPTION_CHARACTERS)
    for name in analysis.env_in_code:
        variables.setdefault(name, {"name": name, "required": False})
    facts = analysis.facts
    for name in filter(NAME.fullmatch, facts.passed_env):
        is_fixed = name not in facts.computed_env and name not in facts.env
        note = {"description": SET_BY_CODE} if is_fixed else {}
        variables.setdefault(name, {"name": name, "required": False, **note})
    kept = {
        written: variable
        for variable in earlier
        if isinstance(written := variable.get("name"), str)
        if analysis.names_variable(written) or not has_example
    }
    new = (name for name in variables if name not in kept and redact(name) == name)
    return [*kept.values(), *(variables[name] for name in new)]


def _topology(earlier: Json, analysis: Analysis, roles: dict[str, str], agents: list[Json]) -> Json:
    """The inferred topology, or the author's updated. `roles` maps code roles to declared ones."""
    nodes = [node | {"role": roles.get(node["role"])} for node in analysis.topology["nodes"]]
    agents_only = {"nodes": nodes, "edges": analysis.topology["edges"]}
    fresh = with_steps(analysis.topology, analysis.steps)
    fresh["nodes"] = [
        {key: value for key, value in node.items() if key not in ("file", "line")}
        | {"role": roles.get(node["role"])}
        for node in fresh["nodes"]
    ]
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
        if _shows_the_same(drawn, fresh["nodes"]):
            return earlier  # only an author's choice of arrows could differ
        return _with_labels(fresh, kept)
    return earlier | _extended(kept, edges, agents_only)


def _is_current(node: Json, declared: dict[str, str]) -> bool:
    return not node.get("role") or role_key(str(node["role"])) in declared


def _is_plain(node: Json) -> bool:
    """Whether a node has only the keys that `init` writes."""
    return set(node) <= {"id", "role", "label", "fanOut"} if node.get("role") else is_drafted(node)


def _shows_the_same(drawn: list[Json], fresh: list[Json]) -> bool:
    """An author may leave out the routine steps."""

    def shown(nodes: Iterable[Json]) -> set[tuple[str, bool]]:
        return {(str(it.get("role") or it["label"]), bool(it.get("fanOut"))) for it in nodes}

    needed = (node for node in fresh if node["role"] or node["id"] not in (INSTALL, READ, TEST))
    return shown(needed) <= shown(drawn) <= shown(fresh)


def _with_labels(fresh: Json, kept: list[Json]) -> Json:
    labels = {node["role"]: node["label"] for node in kept if node["role"] and "label" in node}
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
