"""Fetching and analysing a repository's workflow. It runs in a child, so it imports no Django."""

import hashlib
import json
import posixpath
import stat
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, cast

from dulwich.objects import Commit

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.documents import is_licence
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.git.objects import Node, Objects
from marketplace.core.base.git.reader import worded_failures
from marketplace.core.base.git.values import GitError
from marketplace.core.base.json_document import read_json
from marketplace.core.base.licence_files import ProjectLicence, find_licence
from marketplace.core.base.licences import ALL_RIGHTS_RESERVED, COMMON, identifiers
from marketplace.core.base.litter import is_litter
from marketplace.core.base.paths import path_problem
from marketplace.core.base.secrets import is_credentials_file, redact, scan
from marketplace.core.base.source import check_size
from marketplace.core.workflows.analysis.analyse import analyse
from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.check import facets_of
from marketplace.core.workflows.checks.code import crosscheck
from marketplace.core.workflows.checks.encoding import check_text
from marketplace.core.workflows.checks.portability import check_portability
from marketplace.core.workflows.drafting.defaults import suggested_identity
from marketplace.core.workflows.drafting.manifest import SET_BY_CODE, draft_manifest
from marketplace.core.workflows.graph import graph_of
from marketplace.core.workflows.layout import FOLDER, MANIFEST, SANDCASTLE, private_part
from marketplace.core.workflows.manifest.validation import validate_manifest
from marketplace.core.workflows.working_folder import sandcastle_settings

OPT_OUT = ".noindex"
_PROJECT = "package.json"  # names Sandcastle's version, and perhaps the licence


@dataclass(frozen=True)
class Job:
    source: str  # a URL, or a clone's path
    hosts: tuple[str, ...] | None  # None for a clone
    homepage: str
    # What is stored already. The work stops as soon as either is found again.
    seen_commit: str = ""
    inputs_digest: str = ""


@dataclass(frozen=True)
class Reading:
    state: str  # a `State`, or empty where nothing has changed
    head: str
    fields: dict[str, Any] = field(default_factory=dict)  # of a `Repository`
    files: FileSet = field(default_factory=dict)  # whatever the licence; the caller decides


def read_repository(job: Job, scratch: Path) -> Reading:
    """Raises `GitError` or `InvalidPackage`."""
    with worded_failures(job.homepage, job.hosts or ()):
        objects = Objects(job.source, job.hosts, scratch / "objects", limits.GIT_FETCHED_BYTES)
        if (head := objects.refs.head) is None:
            return Reading("no-workflow", "")
        if head == job.seen_commit:
            return Reading("", head)
        objects.fetch([head], depth=1, leave_out=b"blob:none")
        root = objects.listing(cast(Commit, objects[head]).tree.decode())
        mode, tree = root.get(FOLDER, (0, ""))
        if not stat.S_ISDIR(mode):
            return Reading("no-workflow", head)
        if OPT_OUT in objects.listing(tree):
            return Reading("opted-out", head)
        nodes = {name: it for name, it in root.items() if is_licence(name)}
        digest = hashlib.sha256(repr((tree, nodes)).encode()).hexdigest()
        if digest == job.inputs_digest:
            return Reading("", head)
        nodes |= {name: it for name, it in root.items() if name == _PROJECT}
        nodes |= dict(islice(_walk(objects, tree, FOLDER), limits.FILES + 1))
        fetched = _fetch(objects, nodes)
    place = {"commit": head, "tree": tree, "inputs_digest": digest}
    return _examine(fetched, job, scratch, place)


def _walk(objects: Objects, tree: str, folder: str) -> Iterator[tuple[str, Node]]:
    for name, (mode, object_id) in objects.listing(tree).items():
        path = f"{folder}/{name}"
        if "/" in name or path_problem(path) or is_litter(name):
            continue
        if not stat.S_ISDIR(mode):
            yield path, (mode, object_id)
        elif name != "node_modules" and not private_part(path):
            yield from _walk(objects, object_id, path)


def _fetch(objects: Objects, nodes: dict[str, Node]) -> FileSet:
    regular = {path: node for path, node in nodes.items() if stat.S_ISREG(node[0])}
    objects.fetch(blob for _, blob in regular.values() if blob not in objects)
    if findings := check_size([objects[blob].raw_length() for _, blob in regular.values()]):
        raise GitError(findings[0].message, findings[0].code)
    return {path: objects.file(node) for path, node in regular.items()}


def _examine(fetched: FileSet, job: Job, scratch: Path, place: dict[str, str]) -> Reading:
    head = place["commit"]
    files = {path: file for path, file in fetched.items() if path.startswith(f"{FOLDER}/")}
    # A tracked .env is never copied, and counts as a secret only if it holds one.
    private = [files.pop(p) for p in [*files] if private_part(p) or is_credentials_file(p)]
    if scan(files) or any(redact(file.text) != file.text for file in private):
        return Reading("withheld", head)
    if not (scripts := Program(files, "").code):
        return Reading("no-workflow", head)
    root = _project(fetched, scratch / "project" / posixpath.basename(job.homepage))
    settings = sandcastle_settings(root, files, {})
    analysis = analyse(files, settings)
    if not analysis.calls and not any(SANDCASTLE in files[path].text for path in scripts):
        return Reading("no-workflow", head)

    licence = find_licence(root, FOLDER)
    notices = licence.files_for(licence.licence)
    root_files = [name for name in notices if f"{FOLDER}/{name}" not in files]
    files = {f"{FOLDER}/{name}": file for name, file in notices.items()} | files
    about = suggested_identity(root, analysis) | {
        "homepage": job.homepage,
        "license": licence.licence or ALL_RIGHTS_RESERVED,
    }
    draft = draft_manifest({}, about, settings, analysis, files)
    if not (redistributable := _allows_copies(licence)):
        for variable in draft["env"]:  # a description is a comment in their .env.example
            if variable.get("description") != SET_BY_CODE:
                variable.pop("description", None)
    text = json.dumps(draft, indent=2, ensure_ascii=False) + "\n"
    written = File(text.encode(errors="replace"))
    document = read_json(MANIFEST, written.content)
    manifest, findings = validate_manifest(document)
    if manifest is None:
        raise refusal(findings)
    misread = check_text(files, analysis.calls)
    findings += misread or crosscheck(dict(manifest), document, analysis, files)
    findings += check_portability(analysis, files)
    found = analysis.to_json()
    fields = {
        "title": manifest.name,
        "description": manifest.description,
        "license": manifest.license,
        "redistributable": redistributable,
        **{name: list(values) for name, values in facets_of(manifest).items()},
        "runs_on_host": analysis.runs_on_host,
        "findings": [asdict(finding) for finding in refusal(findings).findings],
        "digests": {path: hashlib.sha256(it.content).hexdigest() for path, it in files.items()},
        "root_files": root_files,
        "manifest": manifest.to_json(),
        "analysis": found,
        "graph": graph_of(manifest, found).to_json(),
    }
    return Reading("indexed", head, fields | place, files | {MANIFEST: written})


def _project(fetched: FileSet, root: Path) -> Path:
    """A folder with only the files that tell the licence and Sandcastle's version."""
    (root / FOLDER).mkdir(parents=True)
    for path, file in fetched.items():
        folder, name = posixpath.split(path)
        if folder in ("", FOLDER) and (is_licence(name) or name == _PROJECT):
            (root / path).write_bytes(file.content)
    return root


def _allows_copies(licence: ProjectLicence) -> bool:
    """Only a well-known open licence does, and only with its text, which copies must carry."""
    names = identifiers(licence.licence)
    return licence.terms.names(licence.licence) and all(name in COMMON for name in names)
