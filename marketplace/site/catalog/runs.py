"""What a version runs, arranged for its page, its diagram and its file viewer."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from marketplace.core.base.graph import Graph
from marketplace.core.workflows.behaviours import behaviours, host_mark
from marketplace.core.workflows.checks.diagram import DiagramCheck, compare_diagram
from marketplace.core.workflows.summary import HEADINGS, Action, Agent, Summary, Variable, summarise
from marketplace.core.workflows.traits.describe import Trait
from marketplace.site.catalog.deck_facts import deck_facts
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.models.package import path_of
from marketplace.site.catalog.source_links import SourceLinks, Workflow

SHOWN = 6
_ROUTINE = ("build-step", "image-setting")  # always folded


@dataclass(frozen=True)
class Group:
    place: str
    heading: str
    shown: list[tuple[Action, str]]  # each with its link
    folded: list[tuple[Action, str]]


@dataclass(frozen=True)
class Facts:
    """What a workflow's page says beside its diagram. Each entry comes with its link."""

    summary: Summary
    host_mark: str
    runs: list[Group]
    agents: list[tuple[Agent, str]]
    variables: list[tuple[Variable, str]]
    traits: list[tuple[Trait, str]]
    diagram_check: DiagramCheck


def summary_of(version: Workflow) -> Summary:
    return summarise(version.manifest, version.analysis)


def runs_context(version: Version, paths: Collection[str] | None) -> dict[str, Any]:
    """For the package page. A draft has no `paths`, since its files have no pages to link to."""
    if version.package.kind_info.has_dependencies:
        mark = host_mark((), version.runs_on_host)
        return {"deck": deck_facts(version), "host_mark": mark}
    return vars(facts_of(version, paths))


def facts_of(version: Workflow, paths: Collection[str] | None) -> Facts:
    summary = summary_of(version)
    links = SourceLinks(version, summary, paths or ())

    def linked(entries: list[Any], link: Callable[[Any], str]) -> list[tuple[Any, str]]:
        return [(entry, link(entry) if paths else "") for entry in entries]

    groups = []
    for place, actions in summary.by_place().items():
        shown, folded = (linked(part, links.action) for part in _split(actions))
        groups.append(Group(place, HEADINGS[place], shown, folded))
    return Facts(
        summary=summary,
        host_mark=host_mark(behaviours(summary), version.runs_on_host),
        runs=groups,
        agents=linked(summary.agents, links.agent),
        variables=linked(summary.variables, links.variable),
        traits=linked(summary.traits, partial(trait_url, version)),
        diagram_check=compare_diagram(version.manifest, version.analysis),
    )


def step_links(version: Workflow, graph: Graph, paths: Collection[str] | None) -> dict[str, str]:
    """The link of each node of the diagram, by its id."""
    if not paths:
        return {}
    if isinstance(version, Version) and version.package.kind_info.has_dependencies:
        return {node.id: path_of("deck", node.id) for node in graph.nodes[1:] if not node.muted}
    return SourceLinks(version, summary_of(version), paths).steps(graph)


def trait_url(version: Workflow, trait: Trait) -> str:
    return f"{version.file_url(trait.file)}#L{trait.line}" if trait.file else ""


def _split(actions: list[Action]) -> tuple[list[Action], list[Action]]:
    """Those to show and those to fold. Kinds take turns, so that one cannot hide the others."""
    seen: Counter[str] = Counter()
    turn = {}
    for action in actions:
        if action.kind not in _ROUTINE:
            turn[action] = seen[action.kind]
            seen[action.kind] += 1
    shown = set(sorted(turn, key=turn.__getitem__)[: max(SHOWN, len(seen))])
    kinds = list(dict.fromkeys(action.kind for action in actions))
    grouped = sorted(actions, key=lambda action: kinds.index(action.kind))
    return [it for it in grouped if it in shown], [it for it in grouped if it not in shown]


def marked_lines(version: Workflow, path: str) -> dict[int, str]:
    """The lines of a file that run something, each with what it does."""
    return {
        line: f"{action.heading}: {action.label.lower()}"
        for action in reversed(summary_of(version).actions)
        if action.file == path
        for line in range(action.line, action.end_line + 1)
    }
