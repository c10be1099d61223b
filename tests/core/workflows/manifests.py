"""A manifest that sets every field, and ways to change and check it."""

import copy
import json

from hypothesis import strategies as st

from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.check import check_upload
from tests.builders import workflow_files

ABSENT = object()

FILES = workflow_files(
    **{"$schema": "https://runcastle.dev/schema/v1.json"},
    tags=["review"],
    sandboxProviders=["docker"],
    repositoryDirectory="tools/review",
    homepage="https://example.com/review",
    postInstallNotes="Set the token.",
    sandcastle={
        "packageName": "@ai-hero/sandcastle",
        "versionRange": ">=0.12.0 <0.13.0",
        "entrypoint": ".sandcastle/main.ts",
    },
    agents=[{"role": "reviewer", "provider": "codex", "model": "gpt-5", "parallel": False}],
    env=[{"name": "GH_TOKEN", "required": True, "description": "Opens pull requests."}],
    disclosures={
        "hostHooks": [],
        "sandboxHooks": [],
        "networkAccess": "GitHub",
        "usesShellExpansion": False,
    },
    topology={
        "nodes": [
            {"id": "review", "role": "reviewer", "label": "Review", "fanOut": False},
            {"id": "merge", "role": None, "label": "Merge", "kind": "git", "fanOut": False},
        ],
        "edges": [{"from": "review", "to": "merge", "label": "approved", "loop": False}],
    },
)
FULL = json.loads(FILES["workflow.json"].content)


def steps(place):
    """`agents.0.role` as keys and indexes."""
    return [int(step) if step.isdigit() else step for step in place.split(".")]


def changed(changes):
    """The full manifest, with a new value (or `ABSENT`) at each place."""
    data = copy.deepcopy(FULL)
    for place, value in changes.items():
        *outer, last = steps(place)
        parent = data
        for step in outer:
            parent = parent[step]
        if value is ABSENT:
            del parent[last]
        else:
            parent[last] = value
    return data


def saved(data):
    return json.dumps(data, indent=2).encode()


def upload(content):
    return FILES | {"workflow.json": File(content)}


def accepted(changes):
    return check_upload(upload(saved(changed(changes))))


def findings_of(source, check=check_upload):
    try:
        return list(check(source).warnings)
    except InvalidPackage as refusal:
        return refusal.findings


def errors_of(source, check=check_upload):
    return [finding for finding in findings_of(source, check) if finding.severity == "error"]


def line_of(data, place):
    """Where a value starts once saved, found without the reader that is under test."""
    marked = copy.deepcopy(data)
    *outer, last = steps(place)
    parent = marked
    for step in outer:
        parent = parent[step]
    parent[last] = "<here>"
    return saved(marked).partition(b"<here>")[0].count(b"\n") + 1


def places(value, prefix=""):
    """Every place in a manifest."""
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield f"{prefix}{step}"
            yield from places(child, f"{prefix}{step}.")


_texts = st.text(st.characters() | st.sampled_from("\0\ud800\x1b\n/. "), max_size=8)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_texts, inner, max_size=3),
    max_leaves=6,
)
