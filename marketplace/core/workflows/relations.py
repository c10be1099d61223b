"""Rules that tie one field of the manifest to another.

They read the document and not the model, so that a mistake elsewhere does not hide them.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from marketplace.core.base import limits
from marketplace.core.base.findings import Finding
from marketplace.core.base.json_document import Document, Location, dotted
from marketplace.core.base.paths import collisions, path_problem
from marketplace.core.base.suggestions import nearest
from marketplace.core.base.text import quoted
from marketplace.core.workflows.layout import DEFAULT_ENTRYPOINT, listed_path_problem


def check_relations(document: Document) -> Iterator[Finding]:
    yield from _entrypoint_is_listed(document)
    yield from _nothing_repeats(document)
    yield from _edges_join_nodes(document)
    yield from _roles_are_declared(document)
    listed = listed_paths(document)
    for path, message in collisions(listed):
        yield document.error("path-collision", message, listed[path])


def listed_paths(document: Document) -> dict[str, Location]:
    """The sound entries of `files`, each with its place. The model reports the others."""
    entries = islice(document.strings("files"), limits.FILES)
    return {path: location for location, path in entries if _is_listable(path)}


def _is_listable(path: str) -> bool:
    return not path_problem(path) and not listed_path_problem(path)


def _entrypoint_is_listed(document: Document) -> Iterator[Finding]:
    files, written = document.get("files"), document.get("sandcastle", "entrypoint")
    entrypoint = DEFAULT_ENTRYPOINT if written is None else written
    if not isinstance(files, list) or not isinstance(entrypoint, str):
        return
    if entrypoint in files or not _is_listable(entrypoint):
        return
    scripts = [path for path in listed_paths(document) if path.endswith(("ts", "js"))]
    script = nearest(entrypoint, scripts)
    other = f", or set sandcastle.entrypoint to {quoted(script)}" if script else ""
    message = f'The entrypoint {quoted(entrypoint)} is not in "files". List it{other}.'
    location = ("files",) if written is None else ("sandcastle", "entrypoint")
    yield document.error("entrypoint-not-listed", message, location)


def _nothing_repeats(document: Document) -> Iterator[Finding]:
    for location, message in _repeats(document.strings("topology", "nodes", key="id")):
        yield document.error("duplicate-node", f"{message} Give each node its own id.", location)
    for location, message in _repeats(document.strings("agents", key="role")):
        advice = "A node with this role shows the first agent. Give each agent its own role."
        yield document.warning("duplicate-role", f"{message} {advice}", location)
    for location, message in _repeats(document.strings("env", key="name")):
        yield document.warning("duplicate-env", f"{message} Keep one of the two.", location)
    for location, message in _repeats(document.strings("files")):
        yield document.warning("duplicate-file", f"{message} Keep one of the two.", location)


def _repeats(values: Iterable[tuple[Location, str]]) -> Iterator[tuple[Location, str]]:
    first: dict[str, Location] = {}
    for location, value in values:
        if first.setdefault(value, location) != location:
            yield location, f"{dotted(location)}: {quoted(value)} repeats {dotted(first[value])}."


def _edges_join_nodes(document: Document) -> Iterator[Finding]:
    if not isinstance(document.get("topology", "nodes"), list):
        return
    ids = [value for _, value in document.strings("topology", "nodes", key="id")]
    for end in ("from", "to"):
        ends = islice(document.strings("topology", "edges", key=end), limits.GRAPH_EDGES)
        for location, value in ends:
            if value not in ids:
                message = f"{dotted(location)}: no node has the id {quoted(value)}. Add that node"
                yield document.error("unknown-node", message + _or_use(value, ids), location)


def _roles_are_declared(document: Document) -> Iterator[Finding]:
    if not isinstance(document.get("agents"), list | None):
        return
    roles = [value for _, value in document.strings("agents", key="role")]
    nodes = islice(document.strings("topology", "nodes", key="role"), limits.GRAPH_NODES)
    for location, value in nodes:
        if value not in roles:
            message = (
                f'{dotted(location)}: no agent has the role {quoted(value)}. Add it to "agents"'
                f"{_or_use(value, roles)} For a step that no agent does, write null."
            )
            yield document.error("unknown-role", message, location)


def _or_use(value: str, choices: list[str]) -> str:
    return f", or use {quoted(match)}." if (match := nearest(value, choices)) else "."
