"""The traits in an analysis's JSON, in words. Effects are actions: see `summary.py`."""

from typing import Any, NamedTuple

from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.traits.names import STACKS, TASK_SOURCES

_TITLES = {
    "stack": "Stack",
    "packageManagers": "Installs with",
    "taskSources": "Tasks from",
    "basedOn": "Began as",
}
_NAMES = {"stack": STACKS, "taskSources": TASK_SOURCES}
_CHANGES = {"edited": "Edited", "added": "Added", "removed": "Removed"}
_FILES_SHOWN = 6


class Trait(NamedTuple):
    title: str
    text: str
    file: str = ""  # empty where there is no line to show
    line: int = 0


def describe_traits(analysis: dict[str, Any]) -> list[Trait]:
    """Traits with one title are next to each other."""
    traits = [
        Trait(title, _NAMES.get(key, {}).get(it["value"], it["value"]), it["file"], it["line"])
        for key, title in _TITLES.items()
        for it in analysis.get("evidence", ())
        if it["trait"] == key
    ]
    changes = analysis.get("templateChanges", ())
    for kind, title in _CHANGES.items():
        files = [change for change in changes if change["change"] == kind]
        traits += (_changed_file(title, change) for change in files[:_FILES_SHOWN])
        if len(files) > _FILES_SHOWN:
            traits.append(Trait(title, f"and {len(files) - _FILES_SHOWN} more"))
    if analysis.get("basedOn") and not changes:
        traits.append(Trait(_CHANGES["edited"], "nothing"))
    return traits


def _changed_file(title: str, change: dict[str, Any]) -> Trait:
    name = change["file"].removeprefix(f"{FOLDER}/")
    if change["change"] == "removed":
        return Trait(title, name)
    if change["change"] == "edited":
        counts = {"+": change["linesAdded"], "−": change["linesRemoved"]}
        name += f" ({' '.join(f'{sign}{count}' for sign, count in counts.items() if count)})"
    return Trait(title, name, change["file"], change["line"])
