"""The JSON Schema and the reference page agree with the validator."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from marketplace.core.workflows.manifest.reference import json_schema, reference_markdown
from tests.builders import manifest
from tests.core.workflows.manifests import (
    ABSENT,
    FULL,
    changed,
    errors_of,
    json_values,
    places,
    saved,
    steps,
    upload,
)
from tests.core.workflows.test_manifest_fields import OPTIONAL, REQUIRED, VALID

SCHEMA = json_schema()
EDITOR = Draft202012Validator(SCHEMA)


@pytest.mark.django_db
def test_the_served_schema_is_this_one_and_is_sound(client):
    assert json.loads(client.get("/schema/v1.json").content) == SCHEMA
    Draft202012Validator.check_schema(SCHEMA)


def test_valid_manifests_pass_the_schema():
    EDITOR.validate(manifest(unknown="is only a warning"))
    for place, values in VALID.items():
        for value in values:
            EDITOR.validate(changed({place: value}))


@settings(max_examples=150)
@given(st.sampled_from(list(places(FULL))), st.text(max_size=5) | json_values)
def test_the_schema_accepts_whatever_the_validator_does(place, value):
    data = changed({place: value})
    assert errors_of(upload(saved(data))) or EDITOR.is_valid(data)


def test_the_schema_requires_the_same_fields():
    for place in (*REQUIRED.split(), *OPTIONAL.split()):
        assert EDITOR.is_valid(changed({place: ABSENT})) == (place in OPTIONAL.split()), place


@pytest.mark.parametrize(
    "mistake",
    [
        {"schemaVersion": 2},
        {"slug": "Demo"},
        {"version": "1.0"},
        {"description": "d" * 281},
        {"tags": list("abcdefghi")},
        {"files": ["src/main.ts"]},
        {"homepage": "ftp://example.com"},
        {"homepage": None},
        {"agents.0.provider": "claude"},
        {"env.0.name": "A-B"},
    ],
)
def test_an_editor_catches_common_mistakes(mistake):
    assert not EDITOR.is_valid(changed(mistake))


def test_each_default_that_an_editor_fills_in_is_valid():
    for part in (SCHEMA, *SCHEMA["$defs"].values()):
        for field in part["properties"].values():
            if "default" in field:
                EDITOR.evolve(schema=field).validate(field["default"])


def test_the_page_has_a_row_for_every_field():
    page = reference_markdown()
    for place in places(FULL):
        if isinstance(key := steps(place)[-1], str):
            assert f"| `{key}` |" in page
    assert page.count("**required**") == len(REQUIRED.split())
    for fact in ("Up to 280 characters", 'By default `".sandcastle/main.ts"`', "string or null"):
        assert fact in page
