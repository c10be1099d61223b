"""A workflow, and what a new version changes, for someone about to decide."""

from pathlib import Path

from marketplace.cli.summary import action_row, show_summary
from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.installer import advice
from marketplace.installer.releases import Release
from marketplace.installer.upgrades import Upgrade
from marketplace.workflows.changes import Change
from marketplace.workflows.summary import HEADINGS

_ACTIONS_SHOWN = 6
_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def show_release(release: Release, root: Path) -> None:
    line((str(release), "bold"), (f"  from {release.registry}", "dim"))
    paragraph(release.manifest.get("description") or "")
    show_summary(release.summary)
    if packages := advice.packages_to_install(root, release):
        heading("npm packages to install")
        line("  ", ", ".join(packages))


def show_new_runs(upgrade: Upgrade) -> None:
    if upgrade.started:
        _show_started(upgrade)
    if upgrade.code:
        _show_changed_code(upgrade)


def _show_started(upgrade: Upgrade) -> None:
    line()
    line((f"{upgrade.release} runs what {upgrade.installed.version} did not", "yellow"))
    added = _SIGNS["added"]
    if changes := upgrade.changes:
        imports = (change.name for change in changes.packages if change.kind == "added")
        rows = [[added, action.heading, *action_row(action)[:3]] for action in changes.started]
        columns(rows + [[added, HEADINGS["host"], ("npm package", "dim"), n] for n in imports])
    else:
        columns([(added, run) for run in upgrade.started])


def _show_changed_code(upgrade: Upgrade) -> None:
    code = upgrade.code
    line()
    line((f"{upgrade.release} changes code that is only partly understood", "yellow"))
    columns([(_SIGNS[file.kind], file.name) for file in code.files])
    line()
    line("  That may alter what these do, so read the diff (--diff shows it whole):")
    columns(
        [(action.heading, *action_row(action)[:3]) for action in code.actions[:_ACTIONS_SHOWN]],
        indent=4,
    )
    if more := len(code.actions[_ACTIONS_SHOWN:]):
        line((f"    and {more:,} more", "dim"))


def show_upgrade(upgrade: Upgrade) -> None:
    release, old = upgrade.release, upgrade.installed
    line((f"{release.handle} {old.version} → {release.version}", "bold"))
    show_new_runs(upgrade)
    changes = upgrade.changes
    if changes is None:
        line()
        paragraph(f"The registry no longer gives {old.version}, so edits cannot be merged.")
        return
    if changes.stopped:
        heading("No longer runs")
        columns([(_SIGNS["removed"], a.heading, *action_row(a)[:2]) for a in changes.stopped])
    for title, found in {
        "Agents": changes.agents,
        "Environment": changes.env,
        "npm packages": changes.packages,
        "Diagram": [*changes.nodes, *changes.edges],
        "Settings": changes.settings,
    }.items():
        if found:
            heading(title)
            columns([_change(change) for change in found])


def show_steps(steps: list[str]) -> None:
    if steps:
        heading("Next")
        for step in steps:
            line("  ", (step, "dim" if step.startswith("#") else "cyan"))


def show_notes(release: Release) -> None:
    if notes := release.manifest.get("postInstallNotes"):
        heading("Notes from the author")
        for text in notes.replace("\r\n", "\n").strip("\n").split("\n"):
            line(("  │ ", "dim"), text.expandtabs(4))


def _change(change: Change) -> list[Cell]:
    return [_SIGNS[change.kind], change.name, " → ".join(filter(None, (change.old, change.new)))]
