"""Printing what a new version changes, for someone about to decide."""

from collections.abc import Iterable

from marketplace.cli.summary import action_row, show_approval, spread
from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.core.workflows.comparison.changes import Change, widening_notice
from marketplace.core.workflows.summary import Action
from marketplace.install.workflows.update import Upgrade

_ACTIONS_SHOWN = 6
_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def show_upgrade(upgrade: Upgrade) -> None:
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


def show_new_runs(upgrade: Upgrade) -> None:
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


def _show_marked(sign: Cell, actions: Iterable[Action], cells: int) -> None:
    rows = ((sign, it.heading, *action_row(it)[:cells]) for it in actions)
    columns([part for row in rows for part in spread(row, 3)])
