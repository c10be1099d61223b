"""What a new version changes, for someone about to decide."""

from marketplace.cli.summary import action_row
from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.core.workflows.changes import Change
from marketplace.install.workflows.upgrades import Upgrade

_ACTIONS_SHOWN = 6
_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def show_upgrade(upgrade: Upgrade) -> None:
    release, old, changes = upgrade.release, upgrade.installed, upgrade.changes
    line((f"{release.handle} {old.version} → {release.version}", "bold"))
    show_new_runs(upgrade)
    if upgrade.base is None:
        line()
        paragraph(f"The registry no longer gives {old.version}, so edits cannot be merged.")
        return
    for title, sign, actions in (
        ("Runs with less access", "changed", changes.narrowed),
        ("No longer runs", "removed", changes.stopped),
    ):
        if actions:
            heading(title)
            columns([(_SIGNS[sign], it.heading, *action_row(it)[:2]) for it in actions])
    for title, found in changes.sections.items():
        if found:
            heading(title)
            columns([_change(change) for change in found])


def show_new_runs(upgrade: Upgrade) -> None:
    """All that `--yes` alone does not accept."""
    release, changes, added = upgrade.release, upgrade.changes, _SIGNS["added"]
    if changes.widens:
        line()
        line((f"{release} runs or is given what {upgrade.installed.version} was not", "yellow"))
        columns([(added, it.heading, *action_row(it)[:3]) for it in changes.started])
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
        columns([(it.heading, *action_row(it)[:3]) for it in shown], indent=4)
        if more := len(changes.altered) - len(shown):
            line((f"    and {more:,} more", "dim"))


def _change(change: Change) -> list[Cell]:
    return [_SIGNS[change.kind], change.name, " → ".join(filter(None, (change.old, change.new)))]
