"""Which of a source's files make up the deck."""

import posixpath
from collections.abc import Callable, Iterator

from marketplace.core.base import documents, limits
from marketplace.core.base.contents import check_size, not_a_regular_file
from marketplace.core.base.findings import Finding, error, warning
from marketplace.core.base.json_document import too_large
from marketplace.core.base.paths import check_paths
from marketplace.core.base.secrets import holds_logins
from marketplace.core.base.source import Entry, Source, Upload
from marketplace.core.base.text import quoted
from marketplace.core.decks.manifest import Manifest, makes_an_app

_FOLDERS = ("src", "template")
_PRODUCTS = ("vendor", "dist", "node_modules")  # made from an app's tree, so no part of it
_LITTER = (".git", ".DS_Store")


def select_files(
    source: Source, manifest_file: str, manifest: Manifest
) -> tuple[set[str], str, list[Finding]]:
    """The paths to publish, the README among them, and what is wrong with them."""
    found = dict(_walk(source, lambda path: _belongs(path, manifest)))
    private = set(filter(holds_logins, found))
    links = {path for path, entry in found.items() if entry.kind == "special"}
    readmes = _tracked(source, documents.readmes(source, ""))
    readme = readmes[0] if readmes else ""
    images = documents.image_paths(source, readme) if readme else set()
    paths = (found.keys() - private - links) | {
        manifest_file,
        *readmes,
        *_tracked(source, [*documents.licences(source, ""), *filter(source.is_file, images)]),
    }
    sizes = {path: entry.size for path in paths if (entry := source.find(path))}
    findings = check_size(sizes.values()) or check_paths(paths)
    findings += [not_a_regular_file(path) for path in links if _is_code(path, manifest)]
    if sizes.get(readme, 0) > limits.README_BYTES:
        findings.append(too_large(readme, limits.README_BYTES))
    findings += (_private_file(source, path) for path in private)
    return paths, readme, findings


def _is_code(path: str, manifest: Manifest) -> bool:
    return path == manifest.bin or path.partition("/")[0] in _FOLDERS


def _belongs(path: str, manifest: Manifest) -> bool:
    top = path.partition("/")[0]
    if posixpath.basename(path) in _LITTER:
        return False
    if top in _FOLDERS or f"{manifest.bin}/".startswith(f"{path}/"):
        return True
    return makes_an_app(manifest.bin) and top not in _PRODUCTS and "/." not in f"/{path}"


def _walk(source: Source, belongs: Callable[[str], bool]) -> Iterator[tuple[str, Entry]]:
    """Level by level, so that an ignored folder is never entered. Stops once past a limit."""
    folders, count = [""], 0
    while folders and count <= limits.FILES:
        level = {p: e for f in folders for p, e in source.entries(f).items() if belongs(p)}
        folders = []
        for path in _tracked(source, list(level)):
            if level[path].kind == "folder" and len(path) <= limits.PATH_CHARACTERS:
                folders.append(path)
            else:
                count += 1
                yield path, level[path]


def _tracked(source: Source, paths: list[str]) -> list[str]:
    ignored = source.ignored(paths)
    return [path for path in paths if path not in ignored]


def _private_file(source: Source, path: str) -> Finding:
    cause = f"{quoted(path)} may hold secrets"
    if isinstance(source, Upload):
        return error("private-file", f"{cause}. Pack the deck again without it.", path)
    return warning("private-file", f"{cause}, so it is not published. Have git ignore it.", path)
