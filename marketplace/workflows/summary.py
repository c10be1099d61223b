"""What a workflow runs, in plain words: its manifest and its analysis, set side by side.

Both come as JSON, so that a page, the installer and a comparison of versions say the same.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from marketplace.workflows.layout import FOLDER

Place = Literal["host", "unknown", "sandbox"]
Json = dict[str, Any]

HEADINGS: dict[Place, str] = {
    "host": "On your machine",
    "unknown": "Could not be followed",
    "sandbox": "In the sandbox",
}
_HOST_ACCESS = {
    "process": "Starts a process",
    "mount": "Shares a path with the sandbox",
    "no-sandbox": "Runs without a sandbox",
    "filesystem": "Touches files",
    "network": "Uses the network",
    "dynamic-code": "Runs code made at run time",
}
_IN_PROMPT = "Command in a prompt"
# One path with nothing left out of it, and a note. Whatever else is said of a mount is partial.
_WHOLE_MOUNT = re.compile(r"[^\s…]+ \([^…]+\)")
# What shows that a command's text is not all of it. On the host, that is also a variable, which
# the workflow's code may set, or one of the package's files.
_OPEN_ENDED = {
    "sandbox": re.compile("…"),
    "host": re.compile(rf"[…$]|%\w+%|\{{\{{|{re.escape(FOLDER)}"),
}


@dataclass(frozen=True)
class Action:
    place: Place
    label: str
    detail: str
    file: str = ""  # empty where it is declared but was not found in the code
    line: int = 0
    end_line: int = 0
    declared: bool = False
    partly_known: bool = False  # code that does something else could be described the same

    def __str__(self) -> str:
        return f"{self.place}: {self.label}: {self.detail}"

    @property
    def heading(self) -> str:
        return HEADINGS[self.place]

    @property
    def is_in_prompt(self) -> bool:
        return self.label == _IN_PROMPT


def actions(manifest: Json, analysis: Json) -> list[Action]:
    """Every occurrence, those on the installer's machine first."""
    found = [
        *_hooks(manifest, analysis),
        *_host_access(analysis),
        *(
            Action("unknown", "Read this yourself", item["what"], *_at(item), partly_known=True)
            for item in analysis.get("unresolved", ())
        ),
        *_sandbox_commands(manifest, analysis),
    ]
    return sorted(found, key=lambda action: list(HEADINGS).index(action.place))


def by_place(manifest: Json, analysis: Json) -> dict[Place, list[Action]]:
    """Each distinct action once, under its place. Only "unknown" is left out when empty."""
    places: dict[Place, dict[tuple[str, str], Action]] = {place: {} for place in HEADINGS}
    for action in actions(manifest, analysis):
        places[action.place].setdefault((action.label, action.detail), action)
    return {p: list(found.values()) for p, found in places.items() if found or p != "unknown"}


def _host_access(analysis: Json) -> Iterator[Action]:
    """Of most calls the analysis gives the command, path or address, but no options or data."""
    plain = set(map(_at, analysis.get("plainCommands", ())))
    for item in analysis.get("hostAccess", ()):
        kind, detail = item["kind"], item["detail"]
        if kind == "mount":
            is_whole = bool(_WHOLE_MOUNT.fullmatch(detail))
        else:
            is_whole = _at(item) in plain and not _OPEN_ENDED["host"].search(detail)
        label = _HOST_ACCESS.get(kind, "Reaches the host")
        yield Action("host", label, detail, *_at(item), partly_known=not is_whole)


def _hooks(manifest: Json, analysis: Json) -> Iterator[Action]:
    for side in ("host", "sandbox"):
        place = "host" if side == "host" else _sandbox_place(analysis)
        declared = manifest.get("disclosures", {}).get(f"{side}Hooks", ())
        found = [hook for hook in analysis.get("hooks", ()) if hook["side"] == side]
        for hook in found:
            yield _command(place, "Hook", hook["command"], hook, hook["command"] in declared)
        located = {hook["command"] for hook in found}
        for command in dict.fromkeys([*declared, *analysis.get(f"{side}Hooks", ())]):
            if command not in located:
                yield _command(place, "Hook", command, {}, command in declared)


def _sandbox_commands(manifest: Json, analysis: Json) -> Iterator[Action]:
    place = _sandbox_place(analysis)
    declared = manifest.get("disclosures", {}).get("usesShellExpansion", False)
    for item in analysis.get("sandboxCommands", ()):
        yield _command(place, "Command", item["command"], item)
    blocks = analysis.get("shellBlocks", ())
    for block in blocks:
        yield _command(place, _IN_PROMPT, block["command"], block, declared)
    if not blocks and (declared or analysis.get("usesShellExpansion")):
        yield Action(place, _IN_PROMPT, "not located", declared=declared)


def _sandbox_place(analysis: Json) -> Place:
    """With no sandbox, what is meant for one runs on the host."""
    unconfined = any(item["kind"] == "no-sandbox" for item in analysis.get("hostAccess", ()))
    return "host" if unconfined else "sandbox"


def _command(place: Place, label: str, command: str, at: Json, declared: bool = False) -> Action:
    partly_known = _OPEN_ENDED[place].search(command) is not None
    return Action(place, label, command, *_at(at), declared, partly_known)


def _at(item: Json) -> tuple[str, int, int]:
    line = item.get("line") or 0
    return item.get("file") or "", line, item.get("endLine") or line
