"""`sandmarket init`: draft `workflow.json` from the code, or bring it up to date."""

import json
from pathlib import Path
from typing import Any

import typer

from marketplace.cli.licence import LicenceOption, choose_licence, explain_licence
from marketplace.cli.output import (
    FolderArgument,
    YesOption,
    has_terminal,
    print_findings,
    require_consent,
    say,
)
from marketplace.core.base import documents
from marketplace.core.base.checked import refusal
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure, InvalidPackage, has_errors
from marketplace.core.base.json_document import read_json
from marketplace.core.base.licence_files import find_licence
from marketplace.core.base.secrets import redact
from marketplace.core.base.source import Folder, read_manifest
from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.writing import writing
from marketplace.core.check import check_folder
from marketplace.core.workflows.analysis.analyse import analyse
from marketplace.core.workflows.drafting.defaults import describe, draft_readme, suggested_identity
from marketplace.core.workflows.drafting.manifest import draft_manifest
from marketplace.core.workflows.layout import FOLDER, MANIFEST
from marketplace.core.workflows.private_files import GITIGNORE, gitignore_with_rules, is_private
from marketplace.core.workflows.working_folder import (
    project_root,
    sandcastle_settings,
    workflow_files,
)

app = typer.Typer(add_completion=False)

README = f"{FOLDER}/README.md"
_OWNED = (MANIFEST, README, GITIGNORE)
_WORKSPACE = ".sandmarket-init"
_ASKED = ("name", "slug", "version", "description")


@app.command()
def init(
    folder: FolderArgument = Path(), yes: YesOption = False, licence: LicenceOption = None
) -> None:
    """Draft workflow.json from the code. Run again to refresh it; what you wrote is kept."""
    root = project_root(folder)
    with writing(root, _WORKSPACE, owns=_owns) as writer:
        before = {path: writer.read(path) for path in _OWNED}
        earlier = _written_manifest(root)
        files, left_out = workflow_files(root)
        settings = sandcastle_settings(root, files)
        analysis = analyse(files, settings)
        about = _about(earlier, suggested_identity(root, describe(analysis)), yes)
        found = find_licence(root, FOLDER)
        if licence or not earlier.get("license"):
            about["license"] = licence or choose_licence(found, yes)
        licences = found.files_for(str((earlier | about)["license"]))
        added = {f"{FOLDER}/{name}": file for name, file in licences.items()}
        added = {path: file for path, file in added.items() if not writer.mode(path)}
        if gitignore := _mended_gitignore(root, files):
            added[GITIGNORE] = gitignore
            files = {path: file for path, file in files.items() if not is_private(path)}
        needs_readme = not before[README] and not documents.readmes(Folder(root), FOLDER)
        listed = files | added | ({README: File(b"")} if needs_readme else {})
        manifest = draft_manifest(earlier, about, settings, analysis, listed)
        texts = {README: draft_readme(manifest)} if needs_readme else {}
        if manifest != earlier:
            texts[MANIFEST] = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
        written = added | {p: File(text.encode(errors="replace")) for p, text in texts.items()}
        if written:
            require_consent(f"Write {' and '.join(written)}?", yes)
            writer.apply(written)

    for path in written:
        say(f"{'Updated' if before.get(path) else 'Wrote'} {path}")
    if not written:
        say(f"{MANIFEST} is up to date.")
    if "license" in about:
        explain_licence(about["license"], found, MANIFEST)
    for path in left_out:
        name = quoted(redact(path))
        say(f"Left out {name}, which a package cannot hold. Have git ignore it.", err=True)
    _report(root)


def _owns(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return path in _OWNED or (folder == FOLDER and documents.is_licence(name))


def _mended_gitignore(root: Path, files: FileSet) -> File | None:
    """One that is kept out of the package, such as a link, is left alone."""
    source = Folder(root)
    if GITIGNORE not in files and source.find(GITIGNORE):
        return None
    rules = gitignore_with_rules(root, source.read(GITIGNORE) if GITIGNORE in files else None)
    return File(rules.encode()) if rules else None


def _written_manifest(root: Path) -> dict[str, Any]:
    """One that cannot be read whole stops the command: writing it again would lose some of it."""
    source = Folder(root)
    if not any(name.lower() == MANIFEST for name in source.entries("")):
        return {}
    document = read_json(MANIFEST, read_manifest(source, MANIFEST).content)
    if has_errors(document.findings):
        raise refusal(document.findings)
    if not isinstance(document.value, dict):
        raise Failure(f"{MANIFEST} does not hold an object. Mend it, or delete it.")
    return document.value


def _about(earlier: dict[str, Any], suggested: dict[str, Any], yes: bool) -> dict[str, Any]:
    """A field that an author has removed comes back only if the manifest needs it."""
    about = {
        k: v for k, v in suggested.items() if k not in earlier and (k in _ASKED or not earlier)
    }
    if not yes and has_terminal():
        for key in (key for key in _ASKED if key in about):
            about[key] = one_line(typer.prompt(key.capitalize(), default=about[key], err=True))
    return about


def _report(root: Path) -> None:
    try:
        findings = list(check_folder(root).warnings)
        verdict = "It is valid. See its page with `sandmarket preview`."
    except InvalidPackage as invalid:
        findings = invalid.findings
        verdict = "Mend the errors above, then run `sandmarket validate`."
    if findings:
        say(err=True)
    print_findings(findings, root, err=True)
    say(verdict)
