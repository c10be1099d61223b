"""A workflow.json document against the model, with pydantic's errors put in an author's terms."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from marketplace.core.base import limits
from marketplace.core.base.findings import Finding
from marketplace.core.base.json_document import Document, Location, dotted, shown
from marketplace.core.base.suggestions import nearest
from marketplace.core.workflows.manifest import Manifest, Part
from marketplace.core.workflows.relations import check_relations

_EXPECTED = {
    "string_type": "a string in double quotes",
    "bool_type": "true or false, without quotes",
    "list_type": "an array, [...]",
    "model_type": "an object, {...}",
}


def validate_manifest(document: Document) -> tuple[Manifest | None, list[Finding]]:
    """The manifest, if each field is sound, and every finding that needs no other file."""
    manifest, findings = None, list(document.findings)
    try:
        manifest = Manifest.model_validate(document.value)
    except ValidationError as invalid:
        for problem in invalid.errors(include_url=False, include_input=False)[
            : 2 * limits.FINDINGS
        ]:
            if problem["loc"] not in document.unusable:
                findings.append(document.error(*_explain(document, problem), problem["loc"]))
    findings += _unknown_keys(document, Manifest, document.value, ())
    findings += check_relations(document)
    return manifest, findings


def sound_fields(document: Document) -> dict[str, Any]:
    """Of a manifest that is not valid as a whole, the fields that are."""
    written = document.value if isinstance(document.value, dict) else {}
    fields = {}
    for name, field in Manifest.model_fields.items():
        if field.alias in written:
            with suppress(ValidationError):
                adapter: TypeAdapter[Any] = TypeAdapter(field.rebuild_annotation())
                fields[name] = adapter.validate_python(written[field.alias])
        elif not field.is_required():
            fields[name] = field.default
    return fields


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
    document: Document, part: type[Part], value: Any, location: Location
) -> Iterator[Finding]:
    if not isinstance(value, dict):
        return
    known = _fields(part)
    for key, child in value.items():
        here = (*location, key)
        if key not in known:
            message = (
                f"{dotted(here)} is not a known key, so it is ignored. "
                f'Remove it, or correct it: the nearest is "{nearest(key, known)}".'
            )
            yield document.warning("unknown-key", message, here)
        elif inner := _part_in(known[key].annotation):
            yield from _unknown_keys(document, inner, child, here)
            for index, item in enumerate(child if isinstance(child, list) else ()):
                yield from _unknown_keys(document, inner, item, (*here, index))


def _description(location: Location) -> str:
    part: type[Part] = Manifest
    *outer, last = (step for step in location if isinstance(step, str))
    for key in outer:
        part = _part_in(_fields(part)[key].annotation) or part
    return _fields(part)[last].description or ""


def _fields(part: type[Part]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in part.model_fields.items()}


def _part_in(annotation: Any) -> type[Part] | None:
    """`Agent`, for `Agent`, `list[Agent]` or `Agent | None`."""
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Part):
            return candidate
    return None
