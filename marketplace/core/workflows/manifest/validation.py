"""Validates workflow.json, and words pydantic's errors for authors.

Rules between fields read the document, not the model, so that a mistake elsewhere hides none.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from marketplace.core.base import limits
from marketplace.core.base.findings import Finding
from marketplace.core.base.json_document import Document, Location, dotted, shown
from marketplace.core.base.paths import collisions, path_problem
from marketplace.core.base.text import nearest, quoted
from marketplace.core.workflows.layout import DEFAULT_ENTRYPOINT, listed_path_problem
from marketplace.core.workflows.manifest.model import Manifest, Section

_EXPECTED = {
    "string_type": "a string in double quotes",
    "bool_type": "true or false, without quotes",
    "list_type": "an array, [...]",
    "model_type": "an object, {...}",
}


def validate_manifest(document: Document) -> tuple[Manifest | None, list[Finding]]:
    """The manifest, if it is valid, and every finding that needs no other file."""
    manifest, findings = None, list(document.findings)
    try:
        manifest = Manifest.model_validate(document.value)
    except ValidationError as invalid:
        problems = invalid.errors(include_url=False, include_input=False)
        for problem in problems[: 2 * limits.FINDINGS]:
            if problem["loc"] not in document.unusable:
                findings.append(document.error(*_explain(document, problem), problem["loc"]))
    findings += _unknown_keys(document, Manifest, document.value, ())
    findings += check_relations(document)
    return manifest, findings


def valid_fields(document: Document) -> dict[str, Any]:
    """Of a manifest that is not valid as a whole, the fields that are."""
    written = document.value if isinstance(document.value, dict) else {}
    fields = {}
    for name, field in Manifest.model_fields.items():
        if field.alias in written:
            with suppress(ValidationError):
                fields[name] = _adapter(name).validate_python(written[field.alias])
        elif not field.is_required():
            fields[name] = field.default
    return fields


@cache
def _adapter(field: str) -> TypeAdapter[Any]:
    return TypeAdapter(Manifest.model_fields[field].rebuild_annotation())


def _explain(document: Document, problem: ErrorDetails) -> tuple[str, str]:
    location, context = problem["loc"], problem.get("ctx", {})
    where, value = dotted(location), document.get(*location)
    match problem["type"]:
        case "rule":
            return context["code"], f"{where}: {shown(value)} {context['problem']}."
        case "missing":
            return "missing-field", f"{where} is missing. Add it. {_description(location)}"
        case "null":
            return "wrong-type", f"{where} cannot be null. Give it a value, or remove the key."
        case "literal_error":
            choices = context["expected"].replace("'", '"')
            return "invalid-choice", f"{where} cannot be {shown(value)}. Use {choices}."
        case "string_too_long":
            limit = f"the limit is {context['max_length']:,}"
            return "too-long", f"{where} has {len(value):,} characters; {limit}. Shorten it."
        case "too_long":
            limit = f"the limit is {context['max_length']:,}"
            return "too-many-items", f"{where} has {len(value):,} items; {limit}. Remove some."
        case kind if kind in _EXPECTED:
            return "wrong-type", f"{where} cannot be {shown(value)}. Write {_EXPECTED[kind]}."
    return "invalid-value", f"{where}: {problem['msg']}."


def _unknown_keys(
    document: Document, section: type[Section], value: Any, location: Location
) -> Iterator[Finding]:
    if not isinstance(value, dict):
        return
    known = _fields(section)
    for key, child in value.items():
        here = (*location, key)
        if key not in known:
            message = (
                f"{dotted(here)} is not a known key, so it is ignored. "
                f'Remove it, or correct it: the nearest is "{nearest(key, known)}".'
            )
            yield document.warning("unknown-key", message, here)
        elif inner := _section_in(known[key].annotation):
            yield from _unknown_keys(document, inner, child, here)
            for index, item in enumerate(child if isinstance(child, list) else ()):
                yield from _unknown_keys(document, inner, item, (*here, index))


def _description(location: Location) -> str:
    section: type[Section] = Manifest
    *outer, last = (step for step in location if isinstance(step, str))
    for key in outer:
        section = _section_in(_fields(section)[key].annotation) or section
    return _fields(section)[last].description or ""


def _fields(section: type[Section]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in section.model_fields.items()}


def _section_in(annotation: Any) -> type[Section] | None:
    """`Agent`, for `Agent`, `list[Agent]` or `Agent | None`."""
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Section):
            return candidate
    return None


def check_relations(document: Document) -> Iterator[Finding]:
    yield from _entrypoint_is_listed(document)
    yield from _nothing_repeats(document)
    yield from _edges_join_nodes(document)
    yield from _roles_are_declared(document)
    listed = listed_paths(document)
    for path, message in collisions(listed):
        yield document.error("path-collision", message, listed[path])


def listed_paths(document: Document) -> dict[str, Location]:
    """The valid entries of `files`, each with its location. The model reports the others."""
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
