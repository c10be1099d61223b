"""The agent that a call runs: its role, provider, model and prompt."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from marketplace.core.workflows.analysis import hand_made, heap, naming
from marketplace.core.workflows.analysis.conditions import ALWAYS, When, both, either
from marketplace.core.workflows.analysis.facts import AgentCall, Choice, RunsIn
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    COPIED,
    HOLE,
    UNKNOWN,
    Agent,
    Atom,
    Const,
    Handle,
    Object,
    Value,
    likely,
    present,
    strings,
)
from marketplace.core.workflows.roles import words_of

PROVIDERS = {
    "claudeCode": "claude-code",
    **{name: name for name in ("codex", "pi", "opencode", "cursor", "copilot")},
}
_MAX_CHOICES = 12


class Role(NamedTuple):
    name: str
    is_whole: bool  # it is all of the call's `name`
    when: When


def constants(value: Value) -> Value:
    return tuple(dict.fromkeys(atom if isinstance(atom, Const) else UNKNOWN for atom in value))


def names_one(options: Object) -> bool:
    return any(isinstance(atom, Agent) for atom in options.props.get("agent", ()))


def record(m: Machine, options: Value, runs_in: RunsIn, at: Site, *, asks: bool = False) -> Value:
    """Gives the call's result. With `asks`, the call asks its user for missing arguments."""
    calls = [_call(m, (one,), runs_in, at, asks) for one in present(options)]
    m.burn(sum(8 * len(call.choices) for call in calls))
    m.facts.calls.update(dict.fromkeys(calls))
    roles = tuple(dict.fromkeys(choice.role for call in calls for choice in call.choices))
    m.flow.visit(roles)
    if m.stack:
        m.stack[-1][0].runs_agents = True
    return (Handle("result", roles, runs_in),)


def _call(m: Machine, options: Value, runs_in: RunsIn, at: Site, asks: bool) -> AgentCall:
    def option(name: str) -> Value:
        return likely(m.member(options, name, at))

    files = strings(present(m.member(options, "promptFile", at)))
    roles = _roles(m, present(option("name")), present(option("promptFile")), at)
    agents = _agents(m, present(option("agent")), option("model"), runs_in, at)
    choices = dict.fromkeys(_choices(m, roles, agents))
    return AgentCall(
        choices=tuple(islice(choices, _MAX_CHOICES)),
        place=at.place,
        prompt_files=tuple(files),
        prompts=tuple(strings(present(option("prompt")))),
        arguments=None if asks else _argument_names(m, option("promptArgs")),
        repeats=any(count != "1" for count in strings(option("maxIterations"))),
        reached=m.reached,
        runs_in=runs_in,
    )


def _roles(m: Machine, names: Value, prompts: Value, at: Site) -> list[Role]:
    """With no name, the prompt's file gives a role."""
    whole = all(HOLE not in name for name in strings(names))
    found: dict[str, list[When]] = {}
    for name in (atom for atom in names if isinstance(atom, Const)):
        role = naming.tidied(name.text) if name.exact else _computed(m, name.text, at)
        found.setdefault(role, []).append(name.when)
    if roles := [Role(role, whole, either(cases)) for role, cases in found.items() if role]:
        return roles
    from_prompt = naming.role_from_prompt(strings(prompts)[0]) if prompts else ""
    return [Role(from_prompt or "agent", False, ALWAYS)]


def _computed(m: Machine, name: str, at: Site) -> str:
    """One call's `fix-…` and `fix-issue-…` are one role: only how much is known of it differs."""
    role, earlier = naming.computed_role(name), m.computed_roles.setdefault(at.place, [])
    for other in earlier:
        pairs = zip(words_of(role), words_of(other), strict=False)
        if all(mine == theirs for mine, theirs in pairs):
            return other
    if role and len(earlier) < _MAX_CHOICES:
        earlier.append(role)
    return role


def _agents(m: Machine, value: Value, model: Value, runs_in: RunsIn, at: Site) -> list[Agent]:
    if not value and present(model):
        value = (Agent("claude-code", model),)  # before 0.2
    agents: list[Atom] = []
    for atom in value or (UNKNOWN,):
        when = m.chosen(atom) if len(value) > 1 else ALWAYS
        own = hand_made.agents_in(m, atom, runs_in, at) if isinstance(atom, Object) else (atom,)
        for one in own:
            agents.append(
                replace(one, when=both(one.when, when)) if isinstance(one, Agent) else one
            )
    if not all(isinstance(agent, Agent) for agent in agents):
        m.gap("which agent a call runs", at)
    return [agent for agent in agents if isinstance(agent, Agent)]


def _choices(m: Machine, roles: list[Role], agents: list[Agent]) -> list[Choice]:
    """Each role with each agent and model that the same conditions allow."""
    m.burn(len(roles) * sum(len(agent.model) for agent in agents))
    found: list[Choice] = []
    for role, named, when in roles:
        here = both(when, m.assumption())
        for agent in [agent for agent in agents if both(agent.when, here)] or agents:
            found.append(Choice(role, named, agent.provider, *_models(agent, here)))
    return found or [Choice(role, named, None, (), True) for role, named, _ in roles]


def _models(agent: Agent, when: When) -> tuple[tuple[str, ...], bool]:
    """Its models, and whether it may have another."""
    when = both(agent.when, when) or ALWAYS
    given = present(likely(agent.model))
    own = tuple(a for a in given if not isinstance(a, Const) or both(a.when, when)) or given
    known = _known(own)
    any_model = len(known) < len(strings(own)) or not known or agent.provider == hand_made.CUSTOM
    return tuple(map(naming.tidied, known)), any_model


def _known(models: Value) -> list[str]:
    return [name for name in strings(present(likely(models))) if HOLE not in name and name.strip()]


def _argument_names(m: Machine, value: Value) -> frozenset[str] | None:
    names: set[str] = set()
    for atom in present(value):
        keys, complete = heap.keys(m, atom) if isinstance(atom, Object) else ([], False)
        if not complete or (isinstance(atom, Object) and COPIED in atom.props):
            return None
        names.update(keys)
    return frozenset(names)
