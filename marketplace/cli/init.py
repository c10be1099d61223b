"""`sandmarket init`: draft `workflow.json` from the code, or bring it up to date."""

import json
import re
from pathlib import Path
from typing import Any

import typer

from marketplace.cli.inspect import EntrypointOption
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
from marketplace.core.workflows.drafting.defaults import suggested_identity
from marketplace.core.workflows.drafting.manifest import draft_manifest
from marketplace.core.workflows.drafting.readme import draft_readme, is_unedited
from marketplace.core.workflows.layout import FOLDER, MANIFEST
from marketplace.core.workflows.private_files import GITIGNORE, gitignore_with_rules, is_private
from marketplace.core.workflows.working_folder import entrypoint_of, project_root, read_workflow

app = typer.Typer(add_completion=False)

README = f"{FOLDER}/README.md"
_OWNED = (MANIFEST, README, GITIGNORE)
_KEPT = re.compile(r"workflow\.[\w.-]+\.json")
_WORKSPACE = ".sandmarket-init"
_ASKED = ("name", "slug", "version", "description")


@app.command()
def init(
    folder: FolderArgument = Path(),
    entrypoint: EntrypointOption = None,
    yes: YesOption = False,
    licence: LicenceOption = None,
) -> None:
    """Draft workflow.json from the code. Run again to refresh it; what you wrote is kept."""
    root = project_root(folder)
    with writing(root, _WORKSPACE, owns=_owns) as writer:
        before = {path: writer.read(path) for path in _OWNED}
        on_disk = earlier = _written_manifest(root, MANIFEST)
        files, settings, left_out, shares_folder = read_workflow(root, entrypoint)
        texts = {}
        if entrypoint and _is_another(root, earlier, settings.entrypoint):
            texts[_kept_as(entrypoint_of(earlier))] = _dumped(earlier)
            earlier = _written_manifest(root, _kept_as(settings.entrypoint))
            files, settings, left_out, shares_folder = read_workflow(root, entrypoint, earlier)
            licence = licence or (None if earlier else on_disk.get("license"))
        analysis = analyse(files, settings)
        about = _about(earlier, suggested_identity(root, analysis), yes)
        about |= {"sharedFolder": True} if shares_folder else {}
        found = find_licence(root, FOLDER)
        if licence or not earlier.get("license"):
            about["license"] = licence or choose_licence(found, yes)
        licences = found.files_for(str((earlier | about)["license"]))
        added = {f"{FOLDER}/{name}": file for name, file in licences.items()}
        added = {path: file for path, file in added.items() if not writer.mode(path)}
        if gitignore := _mended_gitignore(root, files):
            added[GITIGNORE] = gitignore
            files = {path: file for path, file in files.items() if not is_private(path)}
        needs_readme = _needs_readme(root, files, exists=bool(before[README]))
        listed = files | added | ({README: File(b"")} if needs_readme else {})
        manifest = draft_manifest(earlier, about, settings, analysis, listed)
        readme = draft_readme(manifest, analysis)
        if needs_readme and readme.split() != files.get(README, File(b"")).text.split():
            texts[README] = readme
        if manifest != on_disk:
            texts[MANIFEST] = _dumped(manifest)
        written = added | {p: File(text.encode(errors="replace")) for p, text in texts.items()}
        if written:
            require_consent(f"Write {' and '.join(written)}?", yes)
            writer.apply(written)

    for path in written:
        if _KEPT.fullmatch(path):
            say(f"Kept the manifest of {one_line(entrypoint_of(on_disk))} as {path}")
        else:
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
    is_licence = folder == FOLDER and documents.is_licence(name)
    return path in _OWNED or is_licence or bool(_KEPT.fullmatch(path))


def _is_another(root: Path, manifest: dict[str, Any], entrypoint: str) -> bool:
    """Whether a manifest describes another of the folder's scripts."""
    written = entrypoint_of(manifest)
    return bool(manifest) and written != entrypoint and Folder(root).is_file(written)


def _kept_as(entrypoint: str) -> str:
    """Where a script's manifest waits while `workflow.json` describes another."""
    name = re.sub(r"[^\w.-]", "_", entrypoint.removeprefix(f"{FOLDER}/").replace("/", "."))
    return f"workflow.{name}.json"


def _dumped(manifest: dict[str, Any]) -> str:
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _needs_readme(root: Path, files: FileSet, exists: bool) -> bool:
    if exists:
        return README in files and is_unedited(files[README].text)
    return not documents.readmes(Folder(root), FOLDER)


def _mended_gitignore(root: Path, files: FileSet) -> File | None:
    """One that is kept out of the package, such as a link, is left alone."""
    source = Folder(root)
    if GITIGNORE not in files and source.find(GITIGNORE):
        return None
    rules = gitignore_with_rules(root, source.read(GITIGNORE) if GITIGNORE in files else None)
    return File(rules.encode()) if rules else None


def _written_manifest(root: Path, path: str) -> dict[str, Any]:
    """One that cannot be read whole stops the command: writing it again would lose some of it."""
    source = Folder(root)
    if not any(name.lower() == path.lower() for name in source.entries("")):
        return {}
    document = read_json(path, read_manifest(source, path).content)
    if has_errors(document.findings):
        raise refusal(document.findings)
    if not isinstance(document.value, dict):
        raise Failure(f"{path} does not hold an object. Mend it, or delete it.")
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
