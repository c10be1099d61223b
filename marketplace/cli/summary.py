"""Printing what a workflow runs, and what a new version changes, for someone about to decide."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.core.base.status import Status
from marketplace.core.workflows.comparison.changes import Change, widening_notice
from marketplace.core.workflows.summary import (
    HEADINGS,
    NETWORK_HEADING,
    Action,
    Agent,
    Summary,
    Variable,
)
from marketplace.core.workflows.traits.describe import Trait

if TYPE_CHECKING:  # keeps the HTTP client out of `inspect`
    from marketplace.install.workflows.update import Upgrade

_COLOURS = {
    "host": "yellow",
    "unknown": "yellow",
    "remote": "yellow",
    "image": "cyan",
    "sandbox": "cyan",
}
_ACTIONS_SHOWN = 6
_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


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


def show_upgrade(upgrade: "Upgrade") -> None:
    release, old, changes = upgrade.release, upgrade.installed, upgrade.changes
    line((f"{release.handle} {old.version} → {release.version}", "bold"))
    show_approval(release.status)
    show_new_runs(upgrade)
    if upgrade.base is None:
        line()
        source = "repository" if release.commit else "registry"
        paragraph(f"The {source} no longer gives {old.version}, so edits cannot be merged.")
        return
    for title, sign, actions in (
        ("Runs with less access", "changed", changes.narrowed),
        ("No longer runs", "removed", changes.stopped),
    ):
        if actions:
            heading(title)
            _show_marked(_SIGNS[sign], actions, 2)
    for title, found in changes.sections.items():
        if found:
            heading(title)
            columns([_change(change) for change in found])


def show_new_runs(upgrade: "Upgrade") -> None:
    """The changes that `--yes` alone does not accept."""
    release, changes, added = upgrade.release, upgrade.changes, _SIGNS["added"]
    if changes.widens:
        line()
        line((widening_notice(upgrade.installed.version, str(release)), "yellow"))
        _show_marked(added, changes.started, 3)
        columns([(added, (grant.label, "dim"), grant.detail) for grant in changes.granted])
    if changes.opaque:
        line()
        line((f"{release} changes files that may alter what it runs", "yellow"))
        columns([(_SIGNS[file.kind], file.name) for file in changes.opaque])
        line()
        if not changes.altered:
            line("  Read the diff (--diff shows it whole).")
            return
        line("  That may alter what these do, so read the diff (--diff shows it whole):")
        shown = changes.altered[:_ACTIONS_SHOWN]
        _show_marked("", shown, 3)
        if more := len(changes.altered) - len(shown):
            line((f"    and {more:,} more", "dim"))


def _change(change: Change) -> list[Cell]:
    return [_SIGNS[change.kind], change.name, " → ".join(filter(None, (change.old, change.new)))]


def _action_row(action: Action) -> list[Cell]:
    source = "declared" if action.declared else "detected"
    return [(action.label, "dim"), action.detail, _source(action), (source, "dim")]


def _action_rows(action: Action) -> list[list[Cell]]:
    downloads: list[list[Cell]] = [["", (f"from {url}", "dim")] for url in action.downloads]
    return [*_spread(_action_row(action), 1), *downloads]


def _spread(row: Sequence[Cell], column: int) -> list[list[Cell]]:
    """A row for each line of a command. The bar keeps a line from passing for our own words."""
    first, *rest = str(row[column]).replace("\r\n", "\n").strip("\n").split("\n")
    blank: list[Cell] = [""] * column
    return [[*row[:column], first, *row[column + 1 :]], *([*blank, f"│ {it}"] for it in rest)]


def _show_marked(sign: Cell, actions: Iterable[Action], cells: int) -> None:
    rows = ((sign, it.heading, *_action_row(it)[:cells]) for it in actions)
    columns([part for row in rows for part in _spread(row, 3)])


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
