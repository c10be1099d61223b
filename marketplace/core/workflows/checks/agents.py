"""The manifest's agents and topology against the agents that the code runs."""

from collections.abc import Callable, Iterator

from marketplace.core.base.findings import Finding, error, warning
from marketplace.core.base.json_document import Document
from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.domain.facts import Choice
from marketplace.core.workflows.analysis.sandcastle.agents import PROVIDERS
from marketplace.core.workflows.checks.diagram import compare_diagram
from marketplace.core.workflows.manifest.model import Agent, Topology
from marketplace.core.workflows.roles import role_key, roles_meant


def is_declarable(choice: Choice) -> bool:
    return choice.provider in PROVIDERS.values()


def runs_as(choice: Choice, provider: object, model: object) -> bool:
    return _has_provider(choice, provider) and (choice.any_model or model in choice.models)


def _has_provider(choice: Choice, provider: object) -> bool:
    return not is_declarable(choice) or choice.provider == provider


def check_agents(agents: list[Agent], document: Document, analysis: Analysis) -> Iterator[Finding]:
    choices = list(dict.fromkeys(c for call in analysis.facts.calls for c in call.choices))
    by_role: dict[str, list[Choice]] = {}
    for choice in choices:
        by_role.setdefault(choice.role, []).append(choice)
    meant = roles_meant([agent.role for agent in agents], by_role)
    unnamed = [choice for choice in choices if not choice.named]
    covered: set[Choice] = set()
    for index, agent in enumerate(agents):
        own = candidates = [choice for role in meant[agent.role] for choice in by_role[role]]
        if not any(choice.named for choice in candidates):
            candidates = candidates + unnamed
        if (candidates or analysis.is_complete) and (problem := _problem(agent, candidates)):
            code, key, message = problem
            covered.update(own)  # one finding is enough
            yield document.error(code, message, ("agents", index, key))
        else:
            fitting = [c for c in own or candidates if runs_as(c, agent.provider, agent.model)]
            yield from _parallel(agent, index, {c.role for c in fitting}, document, analysis)
        covered.update(c for c in own + unnamed if runs_as(c, agent.provider, agent.model))
    # With no "agents" at all, the manifest says nothing that the code could contradict.
    yield from _undeclared(analysis, covered, warning if document.get("agents") is None else error)


def _problem(agent: Agent, candidates: list[Choice]) -> tuple[str, str, str] | None:
    role = quoted(agent.role)
    if not candidates:
        message = f'The code runs no agent named {role}. Use the call\'s "name", or remove it.'
        return "absent-agent", "role", message
    if any(runs_as(choice, agent.provider, agent.model) for choice in candidates):
        return None
    if same := [choice for choice in candidates if _has_provider(choice, agent.provider)]:
        message = f"The code gives {role} the model {quoted(same[0].models[0])}"
        return "wrong-model", "model", f"{message}, not {quoted(agent.model)}. Make them agree."
    message = f'The code runs {role} with "{candidates[0].provider}", not "{agent.provider}".'
    return "wrong-provider", "provider", f"{message} Make them agree."


def _parallel(
    agent: Agent, index: int, roles: set[str], document: Document, analysis: Analysis
) -> Iterator[Finding]:
    """Checks "parallel". Skipped if the agent has several `roles` in the code."""
    reached = {choice.role for call in analysis.calls if call.reached for choice in call.choices}
    if len(roles) != 1 or not roles <= reached or agent.parallel == (roles <= analysis.fanned_out):
        return
    role, location = quoted(agent.role), ("agents", index, "parallel")
    if agent.parallel:
        message = f'The code runs one {role} at a time. Set "parallel" to false.'
        is_sure = not analysis.facts.unresolved
    else:
        message = f'The code runs several of {role} at once. Set "parallel" to true.'
        is_sure = document.get(*location) is not None  # an omitted "parallel" only warns
    yield (document.error if is_sure else document.warning)("wrong-parallel", message, location)


def _undeclared(
    analysis: Analysis, covered: set[Choice], report: Callable[..., Finding]
) -> Iterator[Finding]:
    for call in analysis.calls:
        choices = [choice for choice in call.choices if is_declarable(choice)]
        if call.reached and choices and covered.isdisjoint(choices):
            role, _, provider, models, _ = choices[0]
            model = f", {quoted(models[0])}" if models else ""
            message = (
                f'The agent {quoted(role)} ({provider}{model}) is not in "agents". '
                "Add it, or run `sandmarket init`."
            )
            yield report("undeclared-agent", message, *call.place)


def check_topology(
    topology: Topology | None, agents: list[Agent], document: Document, analysis: Analysis
) -> Iterator[Finding]:
    if not topology or not topology.nodes:
        message = (
            'There is no "topology", so the diagram is inferred from the code. '
            "Run `sandmarket init` for one that you can edit."
        )
        yield document.warning("no-topology", message, ("topology",))
        return
    drawn = {role_key(node.role) for node in topology.nodes if node.role}
    for index, agent in enumerate(agents):
        if role_key(agent.role) not in drawn:
            message = f"No node of the topology has the role {quoted(agent.role)}. Add one."
            yield document.warning("agent-not-in-topology", message, ("agents", index, "role"))
    written = {"topology": topology.model_dump(by_alias=True)}
    for difference in compare_diagram(written, {"topology": analysis.topology}).differences:
        message = f"{difference} The workflow's page will say so. Make them agree."
        yield document.warning("wrong-topology", message, ("topology",))
