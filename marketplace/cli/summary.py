"""What a workflow runs, as `inspect`, `add` and `update` print it."""

from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.core.workflows.summary import HEADINGS, Action, Agent, Summary, Variable

_COLOURS = {"host": "yellow", "unknown": "yellow", "image": "cyan", "sandbox": "cyan"}


def show_summary(summary: Summary) -> None:
    heading("What it runs")
    for place, actions in summary.by_place().items():
        nothing = "" if actions else f"  {summary.nothing_found}"
        line("  ", (HEADINGS[place], _COLOURS[place]), (nothing, "dim"))
        columns([row for action in actions for row in _action_rows(action)], indent=4)
    if summary.network:
        line("  ", ("Network, in the author's words", "cyan"))
        paragraph(summary.network, indent=4)
    if summary.agents:
        heading("Agents")
        columns([_agent_row(agent) for agent in summary.agents])
    if summary.variables:
        heading("Environment")
        columns([_variable_row(variable) for variable in summary.variables])


def action_row(action: Action) -> list[Cell]:
    source = "declared" if action.declared else "detected"
    return [(action.label, "dim"), action.detail, _source(action), (source, "dim")]


def _action_rows(action: Action) -> list[list[Cell]]:
    downloads: list[list[Cell]] = [["", (f"from {url}", "dim")] for url in action.downloads]
    return [action_row(action), *downloads]


def _agent_row(agent: Agent) -> list[Cell]:
    described = f"{agent.provider_text}, {agent.model_text}"
    return [agent.role, described, _source(agent), (", ".join(agent.marks), "yellow")]


def _variable_row(variable: Variable) -> list[Cell]:
    need = (variable.need, "" if variable.declared else "yellow")
    return [variable.name, need, _source(variable), (variable.description, "dim")]


def _source(entry: Action | Agent | Variable) -> Cell:
    return f"{entry.file}:{entry.line}" if entry.file else "", "dim"
