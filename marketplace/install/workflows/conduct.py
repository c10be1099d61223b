"""What a workflow's code does against the policy's `deny`, whether or not it is installed yet."""

from collections.abc import Iterator

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Finding, error, warning
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line
from marketplace.core.workflows.analysis.analyse import Analysis, Settings
from marketplace.core.workflows.layout import (
    DEFAULT_ENTRYPOINT,
    FOLDER,
    is_inside_folder,
    moved_path,
)
from marketplace.core.workflows.relocation.relocate import analyse_in, settings_in
from marketplace.core.workflows.summary import Json, summarise
from marketplace.install.policy import NAME, Policy

_ADVICE = {
    "hook": "Build hooks and options from constants.",
    "syntax": "Correct the line.",
    "size": "Make it smaller.",
    "complexity": "Simplify it.",
    "import": "Keep the workflow's code in .sandcastle/.",
}


def judge_code(
    policy: Policy, files: FileSet, settings: Settings, folder: str = FOLDER
) -> list[Finding]:
    """Analyses the files here: neither a registry's nor a lockfile's account of them is used."""
    if not is_inside_folder(settings.entrypoint):
        settings = settings._replace(entrypoint=DEFAULT_ENTRYPOINT)
    if settings.entrypoint not in files:  # every script is read, whichever starts
        files = files | {settings.entrypoint: File(b"")}
    analysis = analyse_in(folder, files, settings)
    findings = policy.code_breaches(summarise({}, analysis.to_json()))
    if "unresolved" not in policy.deny:
        findings += _blind_spots(analysis)
    return findings


def settings_of(manifest: Json, folder: str) -> Settings:
    """Those of a published manifest, for a copy in this folder."""
    settings = settings_in(manifest)
    return settings._replace(entrypoint=moved_path(settings.entrypoint, folder))


def _blind_spots(analysis: Analysis) -> Iterator[Finding]:
    """Code that publishing would refuse as unreadable fails too, or a typo could hide a breach."""
    for what, (file, line), cause in analysis.facts.unresolved:
        found = one_line(redact(f"The analysis could not follow {what}"))
        if cause == "other":
            message = f'{found}. To refuse such code, deny "unresolved".'
            yield warning("unfollowed-code", message, file, line)
        else:
            message = f"{found}, which could hide what {NAME} denies. {_ADVICE[cause]}"
            yield error("unverifiable-code", message, file, line)
