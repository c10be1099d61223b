"""Changes to the code behind what the analysis knows only in part.

Two versions of such code are described in the same words, and a value can reach it from any line
of any file. So the files themselves are compared.
"""

import re
from dataclasses import dataclass
from posixpath import basename

from marketplace.packages.diff import plain
from marketplace.packages.files import FileSet
from marketplace.workflows.changes import Change
from marketplace.workflows.summary import Action, Json, actions

TextHashes = dict[str, str]  # of each installed file, by path; CRLF and a BOM change none

# What is read by people, agents or an image's builder. Any other file may be code, or feed it.
_NOT_LOADED = re.compile(
    r"\.(md|markdown|rst|adoc|png|jpe?g|gif|webp|svg)$"
    r"|/(readme|licen[cs]e|copying|notice|changelog)(-\w+)?(\.txt)?$"
    r"|prompt.*\.txt$"
    r"|/((docker|container)file|\.(git|docker)ignore|\.env\.example)$",
    re.I,
)
_MODULE = re.compile(r"\.([mc]?[jt]sx?|json)$", re.I)


@dataclass(frozen=True)
class CodeChange:
    files: list[Change]  # by path, with their hashes
    actions: list[Action]  # of the new version: what those files may have altered

    def __bool__(self) -> bool:
        return bool(self.files)


def text_hashes(installed: FileSet) -> TextHashes:
    return {path: plain(file).sha256 for path, file in sorted(installed.items())}


def code_change(
    manifest: Json, analysis: Json, old: TextHashes, new: TextHashes, old_entrypoint: str | None
) -> CodeChange:
    """Takes the new version's manifest and analysis. Empty where all that it runs is known."""
    partial = [action for action in actions(manifest, analysis) if action.partly_known]
    if not partial:
        return CodeChange([], [])
    changed = {path for path in old | new if old.get(path) != new.get(path)}
    passive = {path for path in changed if _NOT_LOADED.search(path)} | _prompts(analysis)
    files = (changed - passive) | _run_anyway(changed & passive, partial)
    entrypoint = entrypoint_of(manifest)
    if old_entrypoint and entrypoint and entrypoint != old_entrypoint:
        files.add(entrypoint)
    changes = [Change(path, old.get(path), new.get(path)) for path in sorted(files)]
    return CodeChange(changes, _each_once(partial) if changes else [])


def entrypoint_of(manifest: Json) -> str | None:
    entrypoint: str | None = manifest.get("sandcastle", {}).get("entrypoint")
    return entrypoint


def _each_once(found: list[Action]) -> list[Action]:
    first: dict[tuple[str, str], Action] = {}
    for action in found:
        first.setdefault((str(action), action.file), action)
    return list(first.values())


def _prompts(analysis: Json) -> set[str]:
    """A prompt may have any name, but naming a module as one does not excuse it."""
    named = {agent.get("promptFile") for agent in analysis.get("agents", ())}
    named |= {block.get("file") for block in analysis.get("shellBlocks", ())}
    return {path for path in named if path and not _MODULE.search(path)}


def _run_anyway(paths: set[str], partial: list[Action]) -> set[str]:
    """Those that are run despite their names, as in `sh .sandcastle/notes.md`."""
    # A prompt's own commands are compared by their text, where that was kept whole.
    holding = {a.file for a in partial if not a.is_in_prompt or a.detail.endswith("…")}
    said = "\n".join(action.detail for action in partial if action.place == "host")
    return {p for p in paths if p in holding or p in said or f"…/{basename(p)}" in said}
