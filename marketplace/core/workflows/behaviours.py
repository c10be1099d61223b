"""What a workflow does outside its sandbox, by kind: for filters, and for one short mark."""

from collections.abc import Collection, Iterable

from marketplace.core.workflows.summary import Action, Summary
from marketplace.core.workflows.traits.names import EFFECTS, STACKS, TASK_SOURCES

# The gravest first: what an agent or unseen code may do ranks above what can be read beforehand.
HOST_MARKS = {
    "no-sandbox": "No sandbox",
    "sudo": "Runs as root",
    "dynamic-code": "Runs generated code",
    "environment": "Shares your environment",
    "mount": "Mounts host paths",
    "host-hook": "Runs host hooks",
    "process": "Runs host commands",
    "unresolved": "Not fully analysed",
    "filesystem": "Touches host files",
    "network": "Uses host network",
}
_EFFECTS_BY_REACH = ("merges-pull-requests", "opens-pull-requests", "pushes", "closes-issues")


def behaviours(summary: Summary) -> set[str]:
    """The kinds of host access and of effect that were found."""
    return {kind for action in summary.actions if (kind := behaviour_of(action))}


def behaviour_of(action: Action) -> str | None:
    """None for what stays inside the sandbox."""
    if action.place not in ("host", "unknown", "remote"):
        return None
    return "host-hook" if action.kind == "hook" else action.kind


def host_mark(kinds: Collection[str], runs_on_host: bool) -> str:
    """The gravest way in which a package reaches the host, or "" if it does not.

    A deck has no kinds, and neither has a result from an older registry.
    """
    marks = (mark for kind, mark in HOST_MARKS.items() if kind in kinds)
    return next(marks, "Runs on the host" if runs_on_host else "")


def trait_labels(stack: Iterable[str], tasks: Iterable[str], kinds: Collection[str]) -> list[str]:
    """For one line: the stack, where the tasks come from, and the furthest-reaching effect."""
    labels = [STACKS.get(it, it) for it in stack]
    labels += ["Tasks in files" if it == "files" else TASK_SOURCES.get(it, it) for it in tasks]
    return labels + [EFFECTS[it] for it in _EFFECTS_BY_REACH if it in kinds][:1]
