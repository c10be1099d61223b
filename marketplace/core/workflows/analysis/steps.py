"""The diagram's steps besides agents: read issues, install, test, push, open a PR, close issues.

Each kind is drawn once, next to an agent, so the agents keep the order that the code gives them.
"""

import re
from collections.abc import Iterator, Set
from posixpath import basename
from typing import Any, NamedTuple

from marketplace.core.base import limits
from marketplace.core.base.secrets import redact
from marketplace.core.workflows.analysis.domain.facts import AgentCall
from marketplace.core.workflows.analysis.domain.flow import Command, Flow, Moment
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.analysis.sandcastle.prompts import Prompt, beginnings, prompt_path
from marketplace.core.workflows.traits import names
from marketplace.core.workflows.traits.derive import Traits
from marketplace.core.workflows.traits.effects import find_effects
from marketplace.core.workflows.traits.passages import Passage, Patterns
from marketplace.core.workflows.traits.prose import is_asked_for, sentences
from marketplace.core.workflows.traits.tasks import find_task_sources

INSTALL, READ, TEST = "install", "read-issues", "run-tests"
# Each kind's node id and icon, in the order in which one agent would take them.
ICONS = {
    INSTALL: "package",
    READ: "issues",
    TEST: "test",
    "push": "push",
    "open-pr": "pull-request",
    "merge-pr": "merge",
    "close-issues": "issue",
}
_EFFECTS = {
    "pushes": ("push", "Push"),
    "opens-pull-requests": ("open-pr", "Open PR"),
    "merges-pull-requests": ("merge-pr", "Merge PR"),
    "closes-issues": ("close-issues", "Close issues"),
}
_SOURCES = {source: f"Read {name}" for source, name in names.TASK_SOURCES.items()} | {
    "github-issues": "Read issues",
    "files": "Read task files",
}
_CHANGES_TASK = re.compile(r"\b(?:close|comment|edit|update|create)\b")
_COMMANDS = Patterns(
    {
        INSTALL: r"(?:(?:npm|pnpm|yarn|bun|poetry|pip3?|composer|bundle) install|npm ci|uv sync"
        r"|cargo fetch|go mod download|dotnet restore)\b(?![^\n;&|]{0,60} (?:-g|--global)\b)",
        TEST: r"(?:(?:npm|pnpm|yarn|bun)(?: run)? test|(?:cargo|go|dotnet|swift|deno|make|mvnw?"
        r"|gradlew?) test|pytest|vitest|jest|rspec|phpunit)\b(?![.-]\w)",
    }
)
_RUN_TESTS = re.compile(r"\brun (?:the |all |relevant |full |project's ){0,3}tests?\b", re.I)
_BY_IMPORTANCE = (READ, "open-pr", "merge-pr", "close-issues", "push", TEST, INSTALL)
# Steps fill a diagram up to a size that a card shows whole. A large one still gets a few.
_MOST_NODES, _FEWEST_STEPS = 7, 2
_COMMAND_CHARACTERS = 1000


class Step(NamedTuple):
    id: str
    label: str
    place: SourceLine
    roles: tuple[str, ...]  # the agents that it comes next to
    is_before: bool
    position: int  # among the agents' calls
    rank: tuple[int, int]  # among the steps on the same side of an agent
    moment: Moment | None = None  # None where a prompt asks for it


def is_drafted(node: dict[str, Any]) -> bool:
    """Whether a manifest's node is a step as it was inferred."""
    label = str(node.get("label"))
    fixed = (*_SOURCES.values(), *(label for _, label in _EFFECTS.values()), "Run tests")
    is_usual = label in fixed or any(end - at == len(label) for _, at, end in _COMMANDS.find(label))
    return is_usual and node == _node(str(node.get("id")), label)


def _node(name: str, label: str) -> dict[str, Any]:
    return {"id": name, "role": None, "label": label, "kind": ICONS.get(name)}


def find_steps(
    calls: list[AgentCall], flow: Flow, prompts: dict[str, Prompt], traits: Traits
) -> list[Step]:
    roles = set(flow.steps)
    if not roles or len(roles) > limits.GRAPH_NODES - _FEWEST_STEPS:
        return []
    found: dict[str, list[Step]] = {}
    for step in (*_in_code(flow, traits), *_in_prompts(calls, flow, prompts, traits)):
        found.setdefault(step.id, []).append(step)
    chosen: dict[str, Step] = {}
    for kind in (kind for kind in _BY_IMPORTANCE if kind in found):
        own = found[kind]
        if kind == TEST:
            own = [step for step in own if step.moment] or own  # the code's own gate says more
        if kind == "push" and (request := chosen.get("open-pr")):
            own = [step for step in own if _order(step) < _order(request)] or own
        is_first = kind in (INSTALL, READ, TEST, "open-pr")
        chosen[kind] = (min if is_first else max)(own, key=_order)
    kept: list[Step] = []
    for step in sorted(chosen.values(), key=_is_routine):
        if len(kept) < max(_MOST_NODES - _is_routine(step) - len(roles), _FEWEST_STEPS):
            kept.append(step)
    return sorted(kept, key=_order)


def _is_routine(step: Step) -> bool:
    """Whether every template has it, so that it tells no workflow from another."""
    in_prompt = step.label in ("npm run test", "Run tests") and not step.moment
    return in_prompt or step.label in ("npm install", "npm ci")


def _order(step: Step) -> tuple[int, bool, tuple[int, int]]:
    return step.position, step.is_before, step.rank


def _first_positions(flow: Flow) -> dict[str, int]:
    return {role: flow.steps.index(role) for role in dict.fromkeys(flow.steps)}


def _in_code(flow: Flow, traits: Traits) -> Iterator[Step]:
    positions = _first_positions(flow)
    kinds: dict[Command, list[tuple[str, str, SourceLine]]] = {}
    for number, ((command, _), moment) in enumerate(flow.commands.items()):
        if command not in kinds:
            kinds[command] = [*_kinds_of(command, traits)]
        if not kinds[command]:
            continue
        opened = tuple(dict.fromkeys(role for first in moment.opens[:1] for role in first))
        following = opened or tuple(flow.steps[moment.position : moment.position + 1])
        # An agent is drawn where it first runs, so a later call of it places no step.
        following = tuple(role for role in following if positions[role] >= moment.position)
        newest = [role for role, at in positions.items() if at < moment.position][-1:]
        after = moment.after if {*newest} & {*moment.after} or not moment.after else (*newest,)
        for kind, label, place in kinds[command]:
            prepares = kind in (INSTALL, READ)
            is_before = prepares or command.is_hook or bool(opened and following) or not after
            if is_before and not prepares and (kind != TEST or command.is_hook):
                continue  # it tidies up after an earlier run, or only sets a sandbox up
            if roles := following if is_before else after:
                rank = (0 if is_before else 1, number)
                yield Step(kind, label, place, roles, is_before, moment.position, rank, moment)


def _kinds_of(command: Command, traits: Traits) -> Iterator[tuple[str, str, SourceLine]]:
    """Commands often start in one shared helper, so the line that spells one out is preferred."""
    text, place = command.text[:_COMMAND_CHARACTERS], command.place
    passage = Passage("command", text, place)
    for source in _read_in([passage], traits):
        known = traits.task_sources[source]
        yield READ, _SOURCES[source], known if known.file.endswith(CODE) else place
    for kind, start, end in _COMMANDS.find(text):
        yield kind, text.lower()[start:end], place
    by_code = [effect for effect in traits.effects if effect.by == "code"]
    words = set(re.split(r"[\s/\"']", text))
    in_scripts = (it for it in by_code if basename(it.place.file) in words)
    for effect in (*find_effects([passage], has_tracker=True), *in_scripts):
        spelled = [it.place for it in by_code if it.kind == effect.kind] or [effect.place]
        nearest = min(spelled, key=lambda it: (it.file != place.file, abs(it.line - place.line)))
        yield *_EFFECTS[effect.kind], nearest


def _in_prompts(
    calls: list[AgentCall], flow: Flow, prompts: dict[str, Prompt], traits: Traits
) -> Iterator[Step]:
    """What an agent is told to do is drawn after it, and what its prompt reads, before."""
    positions = _first_positions(flow)
    told = {it.file: _told(it, traits) for it in beginnings(prompts.values())}
    for call in calls:
        roles = tuple(dict.fromkeys(it.role for it in call.choices if it.role in positions))
        paths = [path for path in map(prompt_path, call.prompt_files) if path in told]
        if not roles or len(paths) > 1 < len(roles):
            continue  # it is not known which agent gets which prompt
        # A lone agent whose prompt is built at run time gets the documents that the code reads.
        is_alone = len(positions) == 1 and not prompts
        inline = [
            it
            for it in _asked_of_agents(traits)
            if it[2] == call.place or (is_alone and not it[2].file.endswith(CODE))
        ]
        for kind, label, place in (*inline, *(one for path in paths for one in told[path])):
            is_before, order = kind == READ, [*ICONS].index(kind)
            own = [positions[role] for role in roles]
            position = min(own) if is_before else max(own) + 1
            yield Step(kind, label, place, roles, is_before, position, (int(is_before), order))


def _asked_of_agents(traits: Traits) -> Iterator[tuple[str, str, SourceLine]]:
    yield from ((READ, _SOURCES[name], place) for name, place in traits.task_sources.items())
    yield from ((*_EFFECTS[it.kind], it.place) for it in traits.effects if it.by == "prompt")


def _told(prompt: Prompt, traits: Traits) -> list[tuple[str, str, SourceLine]]:
    """The steps in a prompt, and in the documents and scripts that it names."""
    found = [
        (kind, label, place)
        for kind, label, place in _asked_of_agents(traits)
        if place.file == prompt.file or f"/{basename(place.file)}" in prompt.text
    ]
    said = [it for it in sentences(prompt.file, prompt.text) if it.kind != "comment"]
    found += ((READ, _SOURCES[name], place) for name, place in _read_in(said, traits).items())
    tests = [
        (it.text.lower()[start:end], it, start, end)
        for it in said
        for kind, start, end in _COMMANDS.find(it.text)
        if kind == TEST
    ]
    tests += [("Run tests", it, *one.span()) for it in said if (one := _RUN_TESTS.search(it.text))]
    for label, sentence, start, end in tests:
        if is_asked_for(sentence, start, end):
            return [*found, (TEST, label, sentence.place_of(start))]
    return found


def _read_in(passages: list[Passage], traits: Traits) -> dict[str, SourceLine]:
    found = find_task_sources([it for it in passages if not _CHANGES_TASK.search(it.text)])
    return {source: place for source, place in found.items() if source in traits.task_sources}


def with_steps(topology: dict[str, Any], steps: list[Step]) -> dict[str, Any]:
    """The agents' topology with the steps put in. Each step's node has its file and line."""
    nodes, edges = [*topology["nodes"]], [dict(edge) for edge in topology["edges"]]
    ids = {node["role"]: node["id"] for node in nodes}
    ends = dict(ids)  # the last node of each agent's own steps
    for step in steps:
        roles = [role for role in step.roles if role in ids]
        if not roles or len(edges) + len(roles) > limits.GRAPH_EDGES:
            continue
        name = step.id if step.id not in ids.values() else f"{step.id}_step"
        # A loop goes round the step unless the code runs it outside that loop.
        looping = step.moment.loops if step.moment else [[*ids]]
        starts = {ids[role] for first in looping for role in first if role in ids}
        if step.is_before:
            beside = _insert(edges, name, [ids[role] for role in roles], "to", starts)
            index = min(i for i, node in enumerate(nodes) if node["id"] in beside)
        else:
            beside = _insert(edges, name, [ends[role] for role in reversed(roles)], "from", starts)
            index = max(i for i, node in enumerate(nodes) if node["id"] in beside) + 1
            ends = {role: name if end in beside else end for role, end in ends.items()}
        place = {"file": redact(step.place.file), "line": step.place.line}
        nodes.insert(index, _node(step.id, step.label) | {"id": name} | place)
    for edge in edges:
        edge.pop("restarts", None)
    return {"nodes": nodes, "edges": edges}


def _insert(
    edges: list[dict[str, Any]], name: str, nodes: list[str], end: str, starts: Set[str]
) -> list[str]:
    """Gives the step those edges whose `end` is one of the nodes. Returns the nodes that it joins.

    Nodes share a step only if they have the same neighbours, so no new path joins two agents.
    """
    other = "from" if end == "to" else "to"

    def moved(node: str) -> list[dict[str, Any]]:
        # A loop's edge may move to a step, so "restarts" keeps the agent that it led to.
        own = (edge for edge in edges if edge[end] == node)
        return [
            it for it in own if not it.get("loop") or it.setdefault("restarts", it["to"]) in starts
        ]

    def neighbours(node: str) -> set[tuple[str, bool]]:
        return {(edge[other], "loop" in edge) for edge in moved(node)}

    joined = [node for node in dict.fromkeys(nodes) if neighbours(node) == neighbours(nodes[0])]
    for repeated in [edge for node in joined[1:] for edge in moved(node)]:
        edges.remove(repeated)
    for edge in moved(joined[0]):
        edge[end] = name
    edges += ({end: node, other: name} for node in joined)
    return joined
