"""The manifest against the code: disclosures, calls, prompts, variables and sandboxes."""

import re
from collections.abc import Iterator
from itertools import islice
from posixpath import basename
from typing import Any, NamedTuple

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, error, warning
from marketplace.core.base.json_document import Document
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, quoted, shortened
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.domain.facts import Cause
from marketplace.core.workflows.analysis.domain.values import HOLE
from marketplace.core.workflows.analysis.host.environment import EXAMPLE
from marketplace.core.workflows.analysis.parsing.program import is_test
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.analysis.sandcastle.prompts import (
    BUILT_IN_ARGUMENTS,
    Block,
    Prompt,
    prompt_path,
)
from marketplace.core.workflows.checks.agents import check_agents, check_topology
from marketplace.core.workflows.manifest.model import Disclosures, EnvVariable
from marketplace.core.workflows.ranges import admits_from, admits_older_than

_DOCUMENTS = ("readme", "changelog", "contributing", "license", "licence", "copying", "notice")
_BLOCK_OR_SPAN = re.compile(r"(!\x01*+`[^`]++`)|`[^`\n]++`")
_UNRESOLVED: dict[Cause, tuple[str, str]] = {
    "hook": (
        "unknowable-hook",
        "Could not follow {}, so a hook could go undisclosed. Build options and hook commands "
        "from constants in the package, and pass them straight to Sandcastle.",
    ),
    "syntax": (
        "syntax-error",
        "This file has {}, so what it runs is not known. Correct it, or write it more simply.",
    ),
    "size": (
        "source-too-large",
        f"This is {{}}: the limits are {limits.ANALYSED_SOURCE_BYTES // limits.MIB} MiB a file "
        f"and {limits.ANALYSED_TOTAL_BYTES // limits.MIB} MiB of code in all. Make it smaller.",
    ),
    "complexity": ("too-complex", "Here is {}, so a hook could go undisclosed. Simplify it."),
    "import": (
        "missing-import",
        "No file of the package answers {}, so it would fail once installed. "
        'Put the file under .sandcastle/ and list it in "files".',
    ),
    "other": ("unfollowed-code", "Could not follow {}. The workflow's page will say so."),
}

_CLIENT = re.compile(r"(?:^|[\s;&|(])(?:curl|wget|ssh|scp|sftp|nc)\s")


def crosscheck(
    fields: dict[str, Any], document: Document, analysis: Analysis, files: FileSet
) -> Iterator[Finding]:
    """Every check whose manifest fields are valid. `fields` holds only the valid ones."""
    yield from _unresolved(analysis)
    if "disclosures" in fields:
        yield from _hooks(fields["disclosures"], document, analysis)
        yield from _network(fields["disclosures"], analysis)
    if "sandcastle" in fields:
        version_range = fields["sandcastle"].version_range
        yield from _rejected_calls(version_range, analysis)
        if "disclosures" in fields:
            declared = fields["disclosures"].uses_shell_expansion
            yield from _shell_expansion(declared, version_range, document, analysis, files)
    yield from _entrypoint(analysis)
    yield from _prompts(analysis, files)
    if "env" in fields:
        yield from _env(fields["env"], document, analysis, has_example=EXAMPLE in files)
    yield from _sandboxes(fields.get("sandbox_providers", []), analysis)
    if "agents" in fields:
        yield from check_agents(fields["agents"], document, analysis)
    if "agents" in fields and "topology" in fields:
        yield from check_topology(fields["topology"], fields["agents"], document, analysis)


def _unresolved(analysis: Analysis) -> Iterator[Finding]:
    """Each error must be mended where it is. A warning is news only once in a file."""
    warned = set()
    for what, place, cause in analysis.facts.unresolved:
        code, message = _UNRESOLVED[cause]
        if cause != "other":
            yield error(code, message.format(what), *place)
        elif (what, place[0]) not in warned:
            warned.add((what, place[0]))
            yield warning(code, message.format(what), *place)


def _hooks(disclosed: Disclosures, document: Document, analysis: Analysis) -> Iterator[Finding]:
    for side, declared in (("host", disclosed.host_hooks), ("sandbox", disclosed.sandbox_hooks)):
        key, found, known = f"{side}Hooks", set(analysis.commands(side)), set(declared)
        for hook in analysis.facts.hooks:
            if hook.side == side and hook.command not in known:
                message = (
                    f"The {side} hook {quoted(hook.command)} is not disclosed. "
                    f"Add its exact text to disclosures.{key}, or run `sandmarket init`."
                )
                code = "undeclared-host-hook" if side == "host" else "undeclared-sandbox-hook"
                yield error(code, message, *hook.place)
        for index, command in enumerate(declared):
            if command not in found and analysis.is_complete:
                message = (
                    f"The code has no {side} hook {quoted(command)}. "
                    f"Take it out of disclosures.{key}, or match the code's exact text."
                )
                code = "absent-host-hook" if side == "host" else "absent-sandbox-hook"
                yield document.error(code, message, ("disclosures", key, index))


def _network(disclosed: Disclosures, analysis: Analysis) -> Iterator[Finding]:
    uses = network_uses(analysis)
    if uses and not disclosed.network_access.strip():
        detail, place, is_sure = max(uses, key=lambda use: use.is_sure)
        message = (
            f"This uses the network ({quoted(redact(detail))}), and the manifest does not say so. "
            "Describe it in disclosures.networkAccess, or run `sandmarket init`."
        )
        yield (error if is_sure else warning)("undeclared-network", message, *place)


def _shell_expansion(
    declared: bool, version_range: str, document: Document, analysis: Analysis, files: FileSet
) -> Iterator[Finding]:
    blocks = shipped_blocks(analysis, files, version_range)
    if blocks and not declared:
        command, file, line, *_ = blocks[0]
        when = "on a release in sandcastle.versionRange" if analysis.blocks else "once it is used"
        message = (
            f"This prompt runs {quoted(command)} {when}. "
            "Set disclosures.usesShellExpansion to true, or remove the block."
        )
        yield error("undeclared-shell-expansion", message, file, line)
    paths = (prompt_path(path) for call in analysis.facts.calls for path in call.prompt_files)
    all_read = analysis.is_complete and all(path in analysis.prompts for path in paths)
    if declared and not blocks and all_read:
        message = "No prompt runs a shell block. Set disclosures.usesShellExpansion to false."
        yield document.error(
            "absent-shell-expansion", message, ("disclosures", "usesShellExpansion")
        )


def shipped_blocks(analysis: Analysis, files: FileSet, version_range: str) -> list[Block]:
    """The shell blocks that calls run, then the first of each prompt that no call names."""
    in_comments = admits_older_than(version_range, (0, 13, 0))
    blocks = list(analysis.blocks)
    for path, file in files.items():
        if path not in analysis.prompts and _looks_like_prompt(path):
            # Prose such as "`user!` or `user?`" is a block only in a file known to be a prompt.
            text = file.text[: limits.ANALYSED_SOURCE_BYTES]
            text = _BLOCK_OR_SPAN.sub(lambda match: match[1] or "", text)
            blocks += islice(Prompt(path, text).blocks(in_comments=in_comments), 1)
    return blocks


def _looks_like_prompt(path: str) -> bool:
    name = path.lower()
    is_prose = name.endswith((".md", ".markdown", ".txt", ".prompt"))
    return is_prose and not basename(name).startswith(_DOCUMENTS)


def _entrypoint(analysis: Analysis) -> Iterator[Finding]:
    facts = analysis.facts
    if any(call.reached for call in facts.calls) or not analysis.is_complete:
        return
    message = (
        "The entrypoint runs no agent. "
        "Call run(), or set sandcastle.entrypoint to the script that does."
    )
    # An entrypoint that does other work, or has unresolved code, only gets a warning.
    active = {place.file for place in (*facts.access, *(item.place for item in facts.unresolved))}
    report = warning if facts.starts_sandcastle or active & analysis.imported else error
    yield report("idle-entrypoint", message, analysis.entrypoint, 1)


def _rejected_calls(version_range: str, analysis: Analysis) -> Iterator[Finding]:
    for (reason, since, place), reached in analysis.facts.rejections.items():
        if admits_from(version_range, since):
            release = f" {'.'.join(map(str, since))} or later" if any(since) else ""
            message = f"Sandcastle{release} rejects this call: {reason}."
            always = reached and not admits_older_than(version_range, since)
            yield (error if always else warning)("rejected-call", message, *place)


def _is_in_a_test(text: str, files: FileSet) -> bool:
    """Tests make up paths to pass to helpers."""
    return any(text.encode() in file.content for path, file in files.items() if is_test(path))


def _prompts(analysis: Analysis, files: FileSet) -> Iterator[Finding]:
    placeholders = {path: prompt.placeholders() for path, prompt in analysis.prompts.items()}
    budget = limits.FINDINGS
    for call in analysis.facts.calls:
        paths = [prompt_path(path) for path in call.prompt_files]
        for path in (path for path in paths if HOLE not in path and path not in files):
            message = (
                f"The prompt {quoted(path)} is not in the package. Give its path from the "
                'project\'s root, as in ".sandcastle/prompt.md", and list it in "files".'
            )
            is_needed = call.reached and not any(HOLE in other for other in paths)
            if call.reached or not _is_in_a_test(path, files):
                yield (error if is_needed else warning)("missing-prompt", message, *call.place)
        if call.arguments is None or len(paths) != 1:
            continue
        given = call.arguments | BUILT_IN_ARGUMENTS
        for name, line in placeholders.get(paths[0], {}).items():
            if name not in given:
                if (budget := budget - 1) < 0:
                    break
                message = (
                    f"The call at {call.place.file}:{call.place.line} has no argument for "
                    f"{quoted('{{' + name + '}}')}, so it would fail. Add it to promptArgs."
                )
                yield warning("unfilled-placeholder", message, paths[0], line)


def _env(
    env: list[EnvVariable], document: Document, analysis: Analysis, has_example: bool
) -> Iterator[Finding]:
    declared = {variable.name for variable in env}
    for name, entry in analysis.example.items():
        if entry.active and name not in declared:
            message = f'{name} is not in the manifest\'s "env". Add it there, or remove this line.'
            yield error("undeclared-env", message, EXAMPLE, entry.line)
        if entry.active and entry.misread:
            message = (
                "Sandcastle takes `export` as part of a name, and a trailing comment as part of a "
                f"value. Write {name}= and its value alone, with any comment on the line above."
            )
            yield warning("misread-env", message, EXAMPLE, entry.line)
    for name, place in analysis.env_in_code.items():
        if name not in declared and name not in analysis.example:
            message = f'The code reads {name}. Add it to "env", so that installers know of it.'
            yield warning("env-not-listed", message, *place)
    for index, variable in enumerate(env):
        if not analysis.names_variable(variable.name):
            message = (
                f"{variable.name} is not in {EXAMPLE}, and the code does not use it. "
                'Add it to that file, or take it out of "env".'
            )
            # Agents read their own keys, so without the file nothing contradicts the manifest.
            report = document.error if has_example else document.warning
            yield report("absent-env", message, ("env", index, "name"))


def _sandboxes(declared: list[str], analysis: Analysis) -> Iterator[Finding]:
    for name, place in analysis.facts.sandboxes.items():
        if declared and name not in declared:
            message = f'The code uses a {name} sandbox. Add "{name}" to "sandboxProviders".'
            yield warning("undeclared-sandbox", message, *place)


class NetworkUse(NamedTuple):
    detail: str
    place: SourceLine
    is_sure: bool  # the code itself connects; a command's words or a shared network only suggest it


def network_uses(analysis: Analysis) -> list[NetworkUse]:
    access = [one for here in analysis.facts.access.values() for one in here]
    commands = [
        *((one.detail, one.place) for one in access if one.kind == "process"),
        *((hook.command, hook.place) for hook in analysis.facts.hooks),
        *((block.command, SourceLine(block.file, block.line)) for block in analysis.blocks),
    ]
    return [
        *(
            NetworkUse(one.detail, one.place, not one.detail.endswith("the host's network"))
            for one in access
            if one.kind == "network"
        ),
        *(NetworkUse(text, place, False) for text, place in commands if _CLIENT.search(text)),
    ]


def network_note(analysis: Analysis) -> str:
    """A first draft of the note, or nothing where the code needs none."""
    uses = dict.fromkeys(one_line(redact(use.detail)) for use in network_uses(analysis))
    note = f"Found in the code: {'; '.join(uses)}." if uses else ""
    return shortened(note, limits.DESCRIPTION_CHARACTERS)
