"""The agent that a call runs: its role, provider, model and prompt."""

import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.conditions import ALWAYS, Condition, both, either
from marketplace.core.workflows.analysis.domain.facts import AgentCall, Choice, RunsIn
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    ANY_ARGUMENTS,
    ANYTHING,
    COPIED,
    HOLE,
    UNKNOWN,
    Agent,
    Atom,
    Const,
    Function,
    Handle,
    Object,
    Value,
    feasible,
    present,
    shown,
    strings,
)
from marketplace.core.workflows.analysis.host import environment
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.analysis.sandcastle import topology
from marketplace.core.workflows.roles import words_of

PROVIDERS = {
    "claudeCode": "claude-code",
    **{name: name for name in ("codex", "pi", "opencode", "cursor", "copilot")},
}
_MAX_CHOICES = 12

CUSTOM = "custom"
_MODEL_OPTION = re.compile(rf"""\s(?:--model|-m)[ =]["']?([\w.:/@\[\]{HOLE}-]+)""")


class Role(NamedTuple):
    name: str
    is_whole: bool  # the role is the call's whole `name`, with no computed part
    when: Condition


def constants(value: Value) -> Value:
    return tuple(dict.fromkeys(atom if isinstance(atom, Const) else UNKNOWN for atom in value))


def has_agent(options: Object) -> bool:
    return any(isinstance(atom, Agent) for atom in options.props.get("agent", ()))


def record(state: State, options: Value, runs_in: RunsIn, at: Node, *, asks: bool = False) -> Value:
    """Records an agent call and gives its result. With `asks`, it asks for missing arguments."""
    calls = [_call(state, (one,), runs_in, at, asks) for one in present(options)]
    state.spend(sum(8 * len(call.choices) for call in calls))
    state.facts.calls.update(dict.fromkeys(calls))
    roles = tuple(dict.fromkeys(choice.role for call in calls for choice in call.choices))
    state.flow.visit(roles)
    if state.stack:
        state.stack[-1][0].runs_agents = True
    return (Handle("result", roles, runs_in),)


def _call(state: State, options: Value, runs_in: RunsIn, at: Node, asks: bool) -> AgentCall:
    def option(name: str) -> Value:
        return feasible(state.member(options, name, at))

    files = strings(present(state.member(options, "promptFile", at)))
    roles = _roles(state, present(option("name")), present(option("promptFile")), at)
    agents = _agents(state, present(option("agent")), option("model"), runs_in, at)
    choices = dict.fromkeys(_choices(state, roles, agents))
    return AgentCall(
        choices=tuple(islice(choices, _MAX_CHOICES)),
        place=at.place,
        prompt_files=tuple(files),
        prompts=tuple(strings(present(option("prompt")))),
        arguments=None if asks else _argument_names(state, option("promptArgs")),
        repeats=any(count != "1" for count in strings(option("maxIterations"))),
        reached=state.reached,
        runs_in=runs_in,
    )


def _roles(state: State, names: Value, prompts: Value, at: Node) -> list[Role]:
    """The roles that a call's `name` may give or, with no name, the one from its prompt file."""
    whole = all(HOLE not in name for name in strings(names))
    found: dict[str, list[Condition]] = {}
    for name in (atom for atom in names if isinstance(atom, Const)):
        role = topology.tidied(name.text) if name.exact else _computed(state, name.text, at)
        found.setdefault(role, []).append(name.when)
    if roles := [Role(role, whole, either(cases)) for role, cases in found.items() if role]:
        return roles
    from_prompt = topology.role_from_prompt(strings(prompts)[0]) if prompts else ""
    return [Role(from_prompt or "agent", False, ALWAYS)]


def _computed(state: State, name: str, at: Node) -> str:
    """The role for a computed name. `fix-…` and `fix-issue-…` from one call are the same role."""
    role, earlier = topology.computed_role(name), state.computed_roles.setdefault(at.place, [])
    for other in earlier:
        pairs = zip(words_of(role), words_of(other), strict=False)
        if all(mine == theirs for mine, theirs in pairs):
            return other
    if role and len(earlier) < _MAX_CHOICES:
        earlier.append(role)
    return role


def _agents(state: State, value: Value, model: Value, runs_in: RunsIn, at: Node) -> list[Agent]:
    if not value and present(model):
        value = (Agent("claude-code", model),)  # before 0.2
    agents: list[Atom] = []
    for atom in value or (UNKNOWN,):
        when = state.chosen(atom) if len(value) > 1 else ALWAYS
        own = _agents_of_object(state, atom, runs_in, at) if isinstance(atom, Object) else (atom,)
        for one in own:
            agents.append(
                replace(one, when=both(one.when, when)) if isinstance(one, Agent) else one
            )
    if not all(isinstance(agent, Agent) for agent in agents):
        state.unresolved("which agent a call runs", at)
    return [agent for agent in agents if isinstance(agent, Agent)]


def _choices(state: State, roles: list[Role], agents: list[Agent]) -> list[Choice]:
    """Each role with each agent and model that the same conditions allow."""
    state.spend(len(roles) * sum(len(agent.model) for agent in agents))
    found: list[Choice] = []
    for role, named, when in roles:
        here = both(when, state.assumption())
        for agent in [agent for agent in agents if both(agent.when, here)] or agents:
            found.append(Choice(role, named, agent.provider, *_models(agent, here)))
    return found or [Choice(role, named, None, (), True) for role, named, _ in roles]


def _models(agent: Agent, when: Condition) -> tuple[tuple[str, ...], bool]:
    """The agent's known models under this condition, and whether it may have another."""
    when = both(agent.when, when) or ALWAYS
    given = present(feasible(agent.model))
    own = tuple(a for a in given if not isinstance(a, Const) or both(a.when, when)) or given
    known = _known(own)
    any_model = len(known) < len(strings(own)) or not known or agent.provider == CUSTOM
    return tuple(map(topology.tidied, known)), any_model


def _known(models: Value) -> list[str]:
    return [
        name for name in strings(present(feasible(models))) if HOLE not in name and name.strip()
    ]


def _argument_names(state: State, value: Value) -> frozenset[str] | None:
    names: set[str] = set()
    for atom in present(value):
        keys, complete = heap.keys(state, atom) if isinstance(atom, Object) else ([], False)
        if not complete or (isinstance(atom, Object) and COPIED in atom.props):
            return None
        names.update(keys)
    return frozenset(names)


def _agents_of_object(state: State, made: Object, runs_in: RunsIn, at: Node) -> Value:
    if made not in state.custom_agents:
        state.custom_agents[made] = ANYTHING  # stops recursion, if its own code runs it
        state.custom_agents[made] = _custom_agents(state, made, at)
    for command, place in state.agent_commands.get(made, ()):
        state.facts.add_command(command, place, runs_in)
    return state.custom_agents[made]


def _custom_agents(state: State, made: Object, at: Node) -> Value:
    """The agents that an object with `buildPrintCommand` stands for: those it wraps, or its own."""
    environment.report_env(state, state.member((made,), "env", at), "the agent", made.site)
    members = state.member((made,), "buildPrintCommand", at)
    builders, start = (
        tuple(a for a in members if isinstance(a, Function)),
        len(state.wrapped_agents),
    )
    built = state.call(builders, ANY_ARGUMENTS, at, (made,))
    if wrapped := made.props.get(COPIED) or tuple(state.wrapped_agents[start:]):
        return wrapped
    commands = strings(feasible(state.member(built, "command", at)))
    known = [command for command in commands if command.strip(HOLE + " ")]
    state.agent_commands[made] = [(shown(command), builders[0].site.place) for command in known]
    named = tuple(Const(match[1]) for one in commands if (match := _MODEL_OPTION.search(one)))
    return (Agent(CUSTOM, named or present(state.member((made,), "model", at))),)


def report_definition(state: State, made: Object, at: Node) -> None:
    if "buildPrintCommand" in made.props:
        state.unresolved("a hand-made agent, which can run any command", at)
