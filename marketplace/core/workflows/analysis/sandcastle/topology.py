"""Names for the agents' roles, and the `topology` that the order of their calls implies."""

import posixpath
import re
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, shortened
from marketplace.core.workflows.analysis.domain.facts import AgentCall
from marketplace.core.workflows.analysis.domain.flow import Flow
from marketplace.core.workflows.analysis.domain.values import HOLE

# Leaves room for a drafted manifest to tell two agents of one role apart.
_NAME_CHARACTERS = limits.NAME_CHARACTERS // 2 - 4
_COUNTER = re.compile(rf"\b(?:[a-z]|iter|iteration|attempt|round|pass|try)[ #-]?{HOLE}", re.I)
_ACRONYM = re.compile(r"\b(ai|api|ci|cli|e2e|llm|mcp|pr|prd|qa|sdk|tdd|ui|ux)\b")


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


def computed_role(name: str) -> str:
    """`review #… (round …)` is the role `review`."""
    name = redact(name[:1024])
    return _fixed_words(_COUNTER.sub(HOLE, name)) or _fixed_words(name)


def role_from_prompt(path: str) -> str:
    stem = posixpath.basename(path).partition(".")[0]
    return computed_role(re.sub(r"(?i)\bprompt\b|_prompt", HOLE, stem))


def _fixed_words(name: str) -> str:
    pieces = (piece.strip(" -_#:/.()[]\1\2") for piece in name.split(HOLE))
    return tidied((" " if " " in name else "-").join(dict.fromkeys(filter(None, pieces))))


def tidied(name: str) -> str:
    return shortened(one_line(redact(name).strip()), _NAME_CHARACTERS)


def in_sentence(name: str) -> str:
    """`Pr-Author` is `PR author`."""
    return _spaced(name.lower())


def title(name: str) -> str:
    """`qa-report` is `QA report`, and `planner` is `Planner`."""
    words = _spaced(name)
    return words[:1].upper() + words[1:]


def _spaced(name: str) -> str:
    words = re.sub(r"[-_\s]+", " ", name).strip()
    return _ACRONYM.sub(lambda match: match[0].upper(), words)
