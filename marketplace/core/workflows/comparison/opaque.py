"""Opaque changes: those to files that may alter what runs, though the summary reads the same.

A value can reach a command from any line of any file. So a change counts unless it is known to
be harmless, or the summary tells all that the workflow does.
"""

import re
from collections.abc import Iterable
from posixpath import basename, dirname, splitext

from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.comparison.fingerprints import (
    Fingerprint,
    Fingerprints,
    Mentions,
    is_document,
    is_script,
    words,
)
from marketplace.core.workflows.comparison.outline import WILDCARD
from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.summary import Action, Summary

# Node, npm and tsx read these unasked.
_TOOL_SETTINGS = re.compile(r"(package|[jt]sconfig[\w.-]*)\.json|\.npmrc|bunfig\.toml|deno\.jsonc?")
# The code's `promptArgs` go into a prompt's command unquoted.
_ARGUMENT = re.compile(r"\{\{\s*+(?!(SOURCE|TARGET)_BRANCH\b)")
_INCLUDE = re.compile(r"\s*cat [\w./ -]+")


def alterable(summary: Summary) -> list[Action]:
    """The actions that changed code could alter without a change to their text."""
    first: dict[tuple[str, str], Action] = {}
    for action in summary.actions:
        runs_on_host = action.place == "host" and action.kind != "mount"
        takes_argument = action.is_in_prompt and _ARGUMENT.search(action.detail)
        if action.place != "image" and (action.partly_known or runs_on_host or takes_argument):
            first.setdefault((str(action), action.file), action)
    return list(first.values())


def opaque_changes(
    old: Fingerprints, new: Fingerprints, summary: Summary, new_entrypoint: str | None
) -> list[str]:
    """The paths with opaque changes. `new_entrypoint` is given only if the entrypoint changed."""
    is_exposed = bool(alterable(summary)) or "state" in _traits(new.values())
    code_counts = is_exposed or "reach" in _traits([*old.values(), *new.values()])
    # A custom agent may do anything with its prompt.
    has_custom_agent = any(agent.provider == "custom" for agent in summary.agents)
    prose_counts = has_custom_agent or (is_exposed and "lookalike" in _traits(new.values()))
    prompts = {agent.prompt_file for agent in summary.agents}
    prompts |= {action.file for action in summary.actions if action.is_in_prompt}
    commanded = Mentions(_package_paths(summary.actions))
    cut_short = {it.file for it in summary.actions if it.is_in_prompt and WILDCARD in it.detail}
    run = {it.file for it in summary.actions if not it.is_in_prompt and it.place != "remote"}

    def counts(path: str, before: Fingerprint | None, after: Fingerprint) -> bool:
        gains_mode = "executable" in after.traits and not (before and "executable" in before.traits)
        is_same_text = before is not None and before.text == after.text
        if is_same_text and not gains_mode:  # as most files are
            return False
        is_named_by_command = path in commanded or "built" in after.traits
        if is_same_text:
            return is_named_by_command
        is_read = is_exposed and "read" in after.traits
        is_within = before is not None and after.is_within(before)
        if is_script(path):
            reworded = before is None or before.prose != after.prose
            is_run = code_counts or is_named_by_command
            return (is_run and not is_within) or (prose_counts and reworded)
        if is_within:
            return False
        if is_read or is_named_by_command or path in run or path in cut_short:
            return True
        if is_dockerfile(path) or _TOOL_SETTINGS.fullmatch(basename(path)):
            return True
        if "prompt" in after.traits and prose_counts:
            return True
        if path in prompts and not path.endswith(".json"):
            return has_custom_agent
        return is_exposed and "named" in after.traits if is_document(path) else code_counts

    found = {path for path, after in new.items() if counts(path, old.get(path), after)}
    if code_counts:
        found |= _removed_shadows(old.keys() - new.keys(), new)
        found |= {new_entrypoint} if new_entrypoint else set()
    return sorted(found)


def _traits(files: Iterable[Fingerprint]) -> set[str]:
    return {trait for file in files for trait in file.traits}


def _package_paths(actions: list[Action]) -> Iterable[str]:
    """The words of commands that may be paths into the package."""
    for action in actions:
        if action.is_in_prompt and _INCLUDE.fullmatch(action.detail):
            continue  # the file only becomes part of the prompt
        if action.kind in ("filesystem", "unresolved"):
            continue  # what is written is not thereby run
        for word in words(action.detail):
            if FOLDER in word or (
                word.startswith(f"{WILDCARD}/") and WILDCARD not in basename(word)
            ):
                yield word


def _removed_shadows(removed: set[str], new: Fingerprints) -> set[str]:
    """Removed files whose imports now lead to another: `x.ts` gives way to `x.js`."""
    modules = [path for path in new if is_script(path) or path.endswith(".json")]
    stems = {splitext(path)[0] for path in modules} | set(map(dirname, modules))
    shadowing = {path for path in removed if is_script(path) and splitext(path)[0] in stems}
    return shadowing | {path for path in removed if _TOOL_SETTINGS.fullmatch(basename(path))}
