"""Rules between the fields of workflow.json, and how the file is read."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marketplace.core.base import limits
from marketplace.core.base.text import one_line
from marketplace.core.check import check_upload
from tests.core.workflows.manifests import (
    ABSENT,
    FILES,
    FULL,
    accepted,
    changed,
    errors_of,
    findings_of,
    json_values,
    line_of,
    places,
    saved,
    upload,
)

CLEAN = saved(FULL)


@pytest.mark.parametrize(
    ("place", "value", "code", "advice"),
    [
        ("sandcastle.entrypoint", ".sandcastle/main.mts", "entrypoint-not-listed", 'main.ts"'),
        ("topology.nodes.1.id", "review", "duplicate-node", "topology.nodes[0].id"),
        ("topology.edges.0.from", "reveiw", "unknown-node", 'use "review"'),
        ("topology.edges.0.to", "Merge", "unknown-node", 'use "merge"'),
        ("topology.nodes.0.role", "reviewr", "unknown-role", 'use "reviewer"'),
        ("files.1", ".sandcastle/Main.ts", "path-collision", '".sandcastle/main.ts"'),
        ("files.1", ".sandcastle/gone.md", "missing-file", "no such file"),
        ("license", "Apache 2", "invalid-license", '"Apache-2.0"'),
        ("license", "GPL", "invalid-license", '"GPL-'),
        ("homepage", "a\ud800", "invalid-character", "lone surrogate"),
        ("description", "a\0b", "invalid-character", "NUL"),
        ("description", "a\ud800b", "invalid-character", "lone surrogate"),
        ("files.1", ".sandcastle/\udc80", "invalid-character", "lone surrogate"),
        ("schemaVersion", float("nan"), "invalid-number", "NaN"),
        ("schemaVersion", 10**400, "invalid-number", "too large"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_an_error_has_its_line_and_advice(place, value, code, advice):
    data = changed({place: value})
    [error] = [e for e in errors_of(upload(saved(data))) if e.code == code]
    assert (error.file, error.line) == ("workflow.json", line_of(data, place))
    assert advice in error.message


def test_the_default_entrypoint_must_be_listed_too():
    data = changed({"sandcastle.entrypoint": ABSENT, "files": []})
    found = [(e.code, e.line) for e in errors_of(upload(saved(data)))]
    assert ("entrypoint-not-listed", line_of(data, "files")) in found


@pytest.mark.parametrize(
    ("key", "code"),
    [("files", "duplicate-file"), ("env", "duplicate-env"), ("agents", "duplicate-role")],
)
def test_a_repeat_is_a_warning(key, code):
    assert code in [warning.code for warning in accepted({key: FULL[key] * 2}).warnings]


def test_all_findings_come_at_once_in_reading_order():
    mistakes = {
        "slug": ("A", "invalid-slug"),
        "version": ("1", "invalid-version"),
        "files.1": (".sandcastle/gone.md", "missing-file"),
        "env.0.required": ("yes", "wrong-type"),
        "topology.edges.0.to": ("nowhere", "unknown-node"),
    }
    data = changed({place: value for place, (value, _) in mistakes.items()})
    assert [(e.code, e.file, e.line) for e in errors_of(upload(saved(data)))] == [
        ("unlisted-file", ".sandcastle/.env.example", None),
        *((code, "workflow.json", line_of(data, place)) for place, (_, code) in mistakes.items()),
    ]


@pytest.mark.parametrize(
    ("place", "nearest"),
    [
        ("licence", "license"),
        ("schema_version", "schemaVersion"),
        ("sandcastle.entryPoint", "entrypoint"),
        ("agents.0.paralel", "parallel"),
        ("env.0.desc", "description"),
        ("disclosures.host_hooks", "hostHooks"),
        ("topology.edge", "edges"),
        ("topology.nodes.1.fanout", "fanOut"),
        ("topology.edges.0.loops", "loop"),
    ],
)
def test_an_unknown_key_is_dropped_and_names_the_nearest(place, nearest):
    package = accepted({place: "x"})
    [warning] = [w for w in package.warnings if w.code == "unknown-key"]
    assert f'"{nearest}"' in warning.message
    assert warning.line == line_of(changed({place: "x"}), place)
    assert package.manifest == FULL


@pytest.mark.parametrize(("nodes", "edges", "errors"), [(64, 128, 0), (65, 128, 1), (64, 129, 1)])
def test_the_largest_topology(nodes, edges, errors):
    topology = {
        "nodes": [{"id": str(n), "role": None, "label": "Step"} for n in range(nodes)],
        "edges": [{"from": "0", "to": "1"}] * edges,
    }
    found = errors_of(upload(saved(changed({"topology": topology}))))
    assert [error.code for error in found] == ["too-many-items"] * errors


def test_a_flood_of_warnings_is_cut_short_and_hides_no_error():
    data = {f"key{n}": 0 for n in range(500)} | changed({"slug": "A"})
    codes = [finding.code for finding in findings_of(upload(saved(data)))]
    assert len(codes) == limits.FINDINGS + 1
    assert codes[-2:] == ["invalid-slug", "too-many-findings"]


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b"\n\n"])
def test_a_byte_order_mark_and_line_endings_change_nothing(ending):
    content = codecs.BOM_UTF8 + CLEAN.replace(b"\n", ending)
    package = check_upload(upload(content))
    assert package.manifest == FULL
    assert package.files["workflow.json"].content == content


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (b'{\r\n"name": "a",\r\n}', "trailing-comma", 2),
        (CLEAN.replace(b'  "slug"', b'  "name": "Other",\n  "slug"'), "duplicate-key", 4),
        (b"[]", "wrong-type", 1),
        (b"null", "wrong-type", 1),
        (b"[" * 100_000, "nesting-too-deep", 1),
        (CLEAN.ljust(limits.MANIFEST_BYTES + 1), "file-too-large", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_manifest(content, code, line):
    [error] = errors_of(upload(content))
    assert (error.code, error.file, error.line) == (code, "workflow.json", line)


def test_a_manifest_of_the_largest_size():
    assert check_upload(upload(CLEAN.ljust(limits.MANIFEST_BYTES))).manifest == FULL


def test_a_manifest_in_the_wrong_case_is_named():
    files = {path.replace("workflow", "Workflow"): file for path, file in FILES.items()}
    [error] = errors_of(files)
    assert error.code == "missing-manifest"
    assert '"Workflow.json"' in error.message


def assert_clean_answer(content):
    for finding in findings_of(upload(content)):
        assert one_line(finding.message) == finding.message


@given(st.binary(max_size=20), st.integers(0, len(CLEAN)), st.integers(0, len(CLEAN)))
def test_no_bytes_crash_the_check(noise, start, length):
    assert_clean_answer(noise)
    assert_clean_answer(CLEAN[:start] + noise + CLEAN[start + length :])


@settings(max_examples=12)
@given(json_values)
def test_no_value_in_any_place_crashes_the_check(value):
    assert_clean_answer(saved(value))
    for place in places(FULL):
        assert_clean_answer(saved(changed({place: value})))
