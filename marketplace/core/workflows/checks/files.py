"""Which of a source's files make up the workflow package. Nothing is taken by accident."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from posixpath import dirname

from marketplace.core.base import changelog, documents, limits, omissions
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, error, warning
from marketplace.core.base.json_document import Document, Location, too_large
from marketplace.core.base.litter import is_litter
from marketplace.core.base.paths import (
    check_paths,
    collision_key,
    collisions,
    parents,
    path_problem,
)
from marketplace.core.base.source import (
    Folder,
    FolderEntry,
    Source,
    Upload,
    check_size,
    not_a_regular_file,
)
from marketplace.core.base.text import one_line, quoted
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.layout import FOLDER, MANIFEST, is_inside_folder, private_part
from marketplace.core.workflows.manifest.validation import listed_paths
from marketplace.core.workflows.private_files import is_private
from marketplace.core.workflows.reach import reached


@dataclass(frozen=True)
class Selection:
    paths: frozenset[str]
    readme: str
    is_too_large: bool  # to be read


def select_files(source: Source, document: Document) -> tuple[Selection, list[Finding]]:
    listed = listed_paths(document)
    selection = _select(source, listed, with_root=True)
    findings: list[Finding] = []
    if isinstance(source, Folder) and not _holds_only_package(source, selection):
        with_root, selection = selection, _select(source, listed, with_root=False)
        findings += _root_readme_left_out(with_root, selection)
    else:
        findings += omissions.check_documents(source, "", selection.paths)
    findings += _images_left_out(source, selection)
    findings += _check_listed(source, document, listed)
    named = {path for _, path in document.strings("files")}
    # A listed path that is unsafe, or collides, is already reported at its line of the manifest.
    reported = (named - listed.keys()) | {path for path, _ in collisions(listed)}
    findings += _check_selected(source, selection, reported)
    if isinstance(document.get("files"), list) and not document.get("sharedFolder"):
        findings += islice(_check_unlisted(source, selection.paths | named), limits.FILES)
    if isinstance(source, Upload):
        findings += _check_upload(source, selection)
    return selection, findings


def _select(source: Source, listed: Collection[str], with_root: bool) -> Selection:
    def usable(paths: Collection[str]) -> list[str]:
        in_reach = (p for p in paths if (with_root or is_inside_folder(p)) and not private_part(p))
        present = [path for path in in_reach if source.is_file(path)]
        ignored = source.ignored([path for path in present if path not in listed])
        return [path for path in present if path not in ignored]

    readmes = usable(documents.readmes(source, FOLDER)) or usable(documents.readmes(source, ""))
    licences = usable(documents.licences(source, FOLDER)) or usable(documents.licences(source, ""))
    changelogs = usable(documents.changelogs(source, FOLDER))
    changelogs = changelogs or usable(documents.changelogs(source, ""))
    readme = readmes[0] if readmes else ""
    images = usable(documents.image_paths(source, readme)) if readme else []
    # README.md beside readme.md is ambiguous. Both are taken, to be refused as a collision.
    twins = [path for path in readmes if path.lower() == readme.lower()]
    paths = {MANIFEST, *filter(source.is_file, listed), *twins, *licences, *changelogs, *images}
    return Selection(frozenset(paths), readme, bool(check_size(_sizes(source, paths).values())))


def _sizes(source: Source, paths: Collection[str]) -> dict[str, int]:
    return {path: entry.size for path in paths if (entry := source.find(path))}


def _holds_only_package(source: Source, selection: Selection) -> bool:
    at_root = documents.readmes(source, "") + documents.licences(source, "")
    return source.holds_only({*selection.paths, *at_root, *documents.changelogs(source, "")})


def _root_readme_left_out(with_root: Selection, selection: Selection) -> Iterator[Finding]:
    if with_root.readme and not selection.readme:
        message = (
            f"{quoted(with_root.readme)} is not published, because this folder holds more than "
            f"the package. To give the workflow a README, write {FOLDER}/README.md."
        )
        yield warning("readme-not-published", message, with_root.readme)


def _images_left_out(source: Source, selection: Selection) -> Iterator[Finding]:
    shown = documents.image_paths(source, selection.readme) if selection.readme else set()
    missing = sorted(filter(source.find, shown - selection.paths))
    explained = {it.file: it for it in omissions.check_expected(source, missing)}
    for path in missing:
        why = "the README shows it, but it is outside the package"
        yield explained.get(path) or omissions.left_out(path, why, f"Move it into {FOLDER}/")


def _check_listed(
    source: Source, document: Document, listed: dict[str, Location]
) -> Iterator[Finding]:
    spellings = cache(lambda folder: {collision_key(p): p for p in source.entries(folder)})
    for path, location in listed.items():
        if source.is_file(path):
            continue
        links = [p for p in (*parents(path), path) if source.find(p) == FolderEntry("special")]
        if links:
            yield not_a_regular_file(links[0])
        else:
            message = f"{quoted(path)} is listed, but {_why_missing(source, path, spellings)}."
            yield document.error("missing-file", message, location)


def _why_missing(source: Source, path: str, spellings: Callable[[str], dict[str, str]]) -> str:
    if is_litter(path):
        return "an editor or the system left it, and no package holds that. Take it off the list"
    if source.find(path):
        return "it is a folder. List each file in it"
    if twin := spellings(dirname(path)).get(collision_key(path)):
        return f"the file is spelled {quoted(twin)}. Match its letter case and Unicode form"
    cause = "" if isinstance(source, Folder) else " (perhaps git ignores it)"
    return f"there is no such file{cause}. Add the file, or take it off the list"


def _check_selected(source: Source, selection: Selection, reported: set[str]) -> Iterator[Finding]:
    sizes = _sizes(source, selection.paths)
    yield from check_size(sizes.values())
    for path in (selection.readme, changelog.path_among(sizes)):
        if path and sizes.get(path, 0) > limits.README_BYTES:
            yield too_large(path, limits.README_BYTES)
    paths = selection.paths | (_sent(source) if isinstance(source, Upload) else set())
    yield from check_paths(paths - reported)


def _check_unlisted(source: Source, accounted: Collection[str]) -> Iterator[Finding]:
    for path in _unlisted(source, accounted):
        message = (
            f'{quoted(path)} is not in "files". List it in {MANIFEST} to publish it; '
            "otherwise move it out, or have git ignore it."
        )
        yield error("unlisted-file", message, path)


def check_reached(source: Source, files: FileSet, analysis: Analysis) -> Iterator[Finding]:
    """In a folder that workflows share, only what the entrypoint reaches must be listed."""
    others = [*islice(_unlisted(source, files), limits.FILES)]
    for path, place in reached(files, analysis.entrypoint, analysis.calls, others).items():
        if path not in files:
            user = f"{place.file}:{place.line}" if place else "every workflow in the folder"
            message = (
                f'{quoted(path)} is not in "files", but {one_line(user)} uses it. '
                f"List it in {MANIFEST}, or run `sandmarket init`."
            )
            yield error("unlisted-file", message, path)


def check_ignored(source: Source, files: FileSet, analysis: Analysis) -> Iterator[Finding]:
    """A file that the workflow uses, which a rule meant for the project keeps out."""
    others = omissions.unpublished_under(source, FOLDER, files, skip=is_private)
    ignored = source.ignored(others)
    hidden = omissions.not_on_purpose([path for path in others if path in ignored], files)
    used = reached(files, analysis.entrypoint, analysis.calls, hidden) if hidden else {}
    for path in (path for path in hidden if path in used and not path.endswith("-lock.json")):
        user = f"{place.file}:{place.line}" if (place := used[path]) else "the workflow"
        yield omissions.left_out(
            path,
            f"git ignores it, though {one_line(user)} uses it",
            f"List it in {MANIFEST}, or ignore it in {FOLDER}/.gitignore if that is meant",
        )


def _unlisted(source: Source, accounted: Collection[str]) -> Iterator[str]:
    def skip(path: str) -> bool:
        is_listed_file = path in accounted and source.find(path) != FolderEntry("folder")
        return is_listed_file or bool(private_part(path))

    for path, _, is_ignored in source.walk(FOLDER, skip=skip, enter=lambda p: not path_problem(p)):
        if not is_ignored:
            yield path


def _sent(upload: Upload) -> set[str]:
    """The files that are in an upload on purpose."""
    return {p for p in upload.files if not is_litter(p)} - upload.ignored(upload.files)


def _check_upload(upload: Upload, selection: Selection) -> Iterator[Finding]:
    for path in sorted(_sent(upload)):
        if private := private_part(path):
            message = (
                f"{quoted(private)} may hold secrets, and must not be uploaded. "
                "Pack the package again without it."
            )
            yield error("private-file", message, private)
        elif path not in selection.paths and not is_inside_folder(path):
            why = "it is no part of the package"
            yield omissions.left_out(path, why, "Leave it out of the upload")
