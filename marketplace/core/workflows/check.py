"""From a source to a checked workflow, or to everything that is wrong with it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from marketplace.core.base import documents
from marketplace.core.base.checked import CheckedPackage, refusal, warnings_or_raise
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, InvalidPackage, has_errors
from marketplace.core.base.json_document import Document, as_object, read_json
from marketplace.core.base.licence_files import check_licence, read_licences
from marketplace.core.base.secrets import redact_files, scan
from marketplace.core.base.source import Commit, Source, read_files, read_manifest
from marketplace.core.base.tags import fold_tag
from marketplace.core.workflows.analysis.analyse import Analysis, Settings, analyse
from marketplace.core.workflows.checks.code import crosscheck
from marketplace.core.workflows.checks.encoding import check_text
from marketplace.core.workflows.checks.files import check_ignored, check_reached, select_files
from marketplace.core.workflows.checks.portability import check_portability
from marketplace.core.workflows.graph import graph_of
from marketplace.core.workflows.layout import DEFAULT_ENTRYPOINT, FOLDER, MANIFEST, SANDCASTLE
from marketplace.core.workflows.manifest.fields import plain_directory
from marketplace.core.workflows.manifest.model import Manifest
from marketplace.core.workflows.manifest.validation import (
    listed_paths,
    valid_fields,
    validate_manifest,
)


def check_workflow(source: Source) -> CheckedPackage:
    """Raises `InvalidPackage`, with every finding, if any of them is an error."""
    package, findings = _derive(source)
    return replace(package, warnings=warnings_or_raise(findings))


def derived_again(files: FileSet) -> CheckedPackage:
    """A stored version with today's analysis, even if its code would now be refused."""
    return _derive(Commit(files, with_litter=True))[0]


def _derive(source: Source) -> tuple[CheckedPackage, list[Finding]]:
    manifest_file = read_manifest(source, MANIFEST)
    document = read_json(MANIFEST, manifest_file.content)
    manifest, findings = validate_manifest(document)
    selection, file_findings = select_files(source, document)
    findings += file_findings
    if selection.is_too_large:
        raise refusal(findings)
    try:
        # The manifest is read once, so that the bytes published are the bytes checked.
        files = {MANIFEST: manifest_file} | read_files(source, selection.paths - {MANIFEST})
    except InvalidPackage as unreadable:
        raise refusal(findings + unreadable.findings) from None
    is_invalid = has_errors(findings)
    secrets = scan(files)
    to_analyse = redact_files(files) if secrets else files
    analysis, code_findings = _check_code(document, manifest, to_analyse)
    # What the other checks make of a file that they misread would be false.
    misread = check_text(files, analysis.calls if analysis else ())
    findings += secrets + (misread or [*code_findings, *_check_licence(source, document, files)])
    if analysis:
        findings += check_ignored(source, to_analyse, analysis)
        findings += check_portability(analysis, to_analyse)
    if analysis and document.get("sharedFolder"):
        findings += check_reached(source, to_analyse, analysis)
    if is_invalid or manifest is None or analysis is None:
        raise refusal(findings)
    found = analysis.to_json()
    package = CheckedPackage(
        kind="workflow",
        slug=manifest.slug,
        version=manifest.version,
        name=manifest.name,
        description=manifest.description,
        license=manifest.license,
        manifest=manifest.to_json(),
        files=files,
        installed_paths=frozenset(manifest.files),
        graph=graph_of(manifest, found),
        readme_path=selection.readme,
        homepage=manifest.homepage or "",
        repository_directory=plain_directory(manifest.repository_directory or ""),
        runs_on_host=analysis.runs_on_host or bool(manifest.disclosures.host_hooks),
        analysis=found,
        **facets_of(manifest),
    )
    return package, findings


def facets_of(manifest: Manifest) -> dict[str, Any]:
    """What search filters a workflow by, published or indexed. Each is a tuple with no repeats."""
    return {
        "tags": _unique(map(fold_tag, manifest.tags)),
        "roles": _unique(agent.role for agent in manifest.agents),
        "providers": _unique(agent.provider for agent in manifest.agents),
        "sandboxes": _unique(manifest.sandbox_providers),
    }


def _check_licence(source: Source, document: Document, files: FileSet) -> Iterator[Finding]:
    """An application's licence need not be its workflow's, so that mismatch is only a warning."""
    here, at_root = ("license",), documents.licences(source, "")
    if shipped := [p for p in (*documents.licences(source, FOLDER), *at_root) if p in files]:
        yield from check_licence(document, here, {path: files[path] for path in shipped})
        return
    for finding in check_licence(document, here, read_licences(source, "")):
        advice = f"It is not published: give the workflow its own in {FOLDER}/."
        yield document.warning("license-not-published", f"{finding.message} {advice}", here)


def _check_code(
    document: Document, manifest: Manifest | None, files: FileSet
) -> tuple[Analysis | None, list[Finding]]:
    """Analyses the code and checks the valid fields against it, whatever else is wrong."""
    installed = {path: files[path] for path in listed_paths(document) if path in files}
    written = as_object(document.get("sandcastle"))
    settings = Settings(
        str(written.get("entrypoint", DEFAULT_ENTRYPOINT)),
        str(written.get("versionRange", "*")),
        str(written.get("packageName", SANDCASTLE)),
    )
    if settings.entrypoint not in installed:
        return None, []
    analysis = analyse(installed, settings)
    fields = dict(manifest) if manifest else valid_fields(document)
    return analysis, list(crosscheck(fields, document, analysis, installed))


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
