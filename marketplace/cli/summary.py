"""Printing what a workflow runs, for someone about to decide."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.core.base.status import Status
from marketplace.core.workflows.summary import (
    HEADINGS,
    NETWORK_HEADING,
    Action,
    Agent,
    Summary,
    Variable,
)
from marketplace.core.workflows.traits.describe import Trait

_COLOURS = {
    "host": "yellow",
    "unknown": "yellow",
    "remote": "yellow",
    "image": "cyan",
    "sandbox": "cyan",
}


def show_summary(summary: Summary) -> None:
    heading("What it runs")
    for place, actions in summary.by_place().items():
        nothing = "" if actions else f"  {summary.nothing_found}"
        line("  ", (HEADINGS[place], _COLOURS[place]), (nothing, "dim"))
        columns([row for action in actions for row in _action_rows(action)], indent=4)
    if summary.network:
        line("  ", (NETWORK_HEADING, "cyan"))
        paragraph(summary.network, indent=4)
    if summary.agents:
        heading("Agents")
        columns([_agent_row(agent) for agent in summary.agents])
    if summary.variables:
        heading("Environment")
        columns([_variable_row(variable) for variable in summary.variables])
    if summary.usage:
        heading("Arguments")
        line("  ", summary.usage)
    if summary.traits:
        heading("Traits")
        columns(list(_trait_rows(summary.traits)))


def show_approval(status: Status) -> None:
    if status.approval:
        paragraph(status.approval, "green" if status.approved else "yellow")


def action_row(action: Action) -> list[Cell]:
    source = "declared" if action.declared else "detected"
    return [(action.label, "dim"), action.detail, _source(action), (source, "dim")]


def _action_rows(action: Action) -> list[list[Cell]]:
    downloads: list[list[Cell]] = [["", (f"from {url}", "dim")] for url in action.downloads]
    return [*spread(action_row(action), 1), *downloads]


def spread(row: Sequence[Cell], column: int) -> list[list[Cell]]:
    """A row for each line of a command. The bar keeps a line from passing for our own words."""
    first, *rest = str(row[column]).replace("\r\n", "\n").strip("\n").split("\n")
    blank: list[Cell] = [""] * column
    return [[*row[:column], first, *row[column + 1 :]], *([*blank, f"│ {it}"] for it in rest)]


def _agent_row(agent: Agent) -> list[Cell]:
    described = f"{agent.provider_text}, {agent.model_text}"
    return [agent.role, described, _source(agent), (", ".join(agent.marks), "yellow")]


def _variable_row(variable: Variable) -> list[Cell]:
    need = (variable.need, "" if variable.declared else "yellow")
    return [variable.name, need, _source(variable), (variable.description, "dim")]


def _trait_rows(traits: list[Trait]) -> Iterator[list[Cell]]:
    for title, group in groupby(traits, key=lambda trait: trait.title):
        for index, trait in enumerate(group):
            yield [("" if index else title, "dim"), trait.text, _source(trait)]


def _source(entry: Action | Agent | Variable | Trait) -> Cell:
    return f"{entry.file}:{entry.line}" if entry.file else "", "dim"
