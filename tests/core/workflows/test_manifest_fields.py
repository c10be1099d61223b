"""Each field of workflow.json: its type, its default and the values that it takes."""

import re

import pytest

from marketplace.core.check import check_upload
from tests.builders import workflow_files
from tests.core.workflows.manifests import (
    ABSENT,
    FULL,
    accepted,
    changed,
    errors_of,
    line_of,
    saved,
    upload,
)

REQUIRED = """schemaVersion name slug version description license files sandcastle disclosures
    sandcastle.versionRange agents.0.role agents.0.provider agents.0.model env.0.name env.0.required
    topology.nodes topology.nodes.0.id topology.nodes.1.role topology.nodes.0.label
    topology.edges topology.edges.0.from topology.edges.0.to"""
OPTIONAL = """$schema tags sandboxProviders repositoryDirectory homepage postInstallNotes env
    topology sandcastle.packageName sandcastle.entrypoint agents.0.parallel env.0.description
    disclosures.hostHooks disclosures.sandboxHooks disclosures.networkAccess
    disclosures.usesShellExpansion topology.nodes.1.kind topology.nodes.0.fanOut
    topology.edges.0.label topology.edges.0.loop"""
TYPES = {
    str: """$schema name slug version description license repositoryDirectory homepage
        postInstallNotes tags.0 files.1 sandcastle.packageName sandcastle.versionRange
        sandcastle.entrypoint agents.0.role agents.0.model env.0.name env.0.description
        disclosures.networkAccess topology.nodes.0.id topology.nodes.0.label topology.nodes.1.kind
        topology.edges.0.from topology.edges.0.to topology.edges.0.label""",
    bool: """agents.0.parallel env.0.required disclosures.usesShellExpansion
        topology.nodes.0.fanOut topology.edges.0.loop""",
    list: """tags sandboxProviders files agents env disclosures.hostHooks disclosures.sandboxHooks
        topology.nodes topology.edges""",
    dict: "sandcastle disclosures topology agents.0 env.0 topology.nodes.0 topology.edges.0",
}

VALID = {
    "$schema": ["https://example.com/other.json", "./schema.json", ""],
    "schemaVersion": [1, 1.0],
    "name": ["x", "翻訳 🚀", "n" * 200],
    "slug": ["abc", "a" * 64, "123", "-a-"],
    "version": ["0.0.0", "1.2.3-rc.1+build.007", "1.0.0-0a", "1.0.0-20270102104148123456"],
    "description": ["d" * 280, "🚀" * 280, "Two\nlines."],
    "license": [
        *("MIT", "mit", "BUSL-1.1", "GPL-3.0", "GPL-2.0+", "Apache-2.0+", "LicenseRef-Acme"),
        *("(MIT OR Apache-2.0) AND ISC", "Apache-2.0 WITH LLVM-exception"),
    ],
    "tags": [[], list("abcdefgh"), ["ci/cd", "c++", "翻訳", "t" * 50]],
    "sandboxProviders": [[], ["docker", "podman", "vercel", "custom"]],
    "repositoryDirectory": ["", ".", "./tools/review/"],
    "homepage": ["http://example.com", "HTTPS://例え.jp:8443/a%20b?c#d", "http://[::1]/"],
    "postInstallNotes": ["", "Run `rm -rf x`\n\x1b[2J"],
    "sandcastle.versionRange": ["*", "0.x", "^0.12", "~0.12.1 || >= 1.0.0-rc.1", "0.12 - 0.13"],
    "topology": [{"nodes": [], "edges": []}],
    "topology.edges.0.to": ["review"],
}
INVALID = {
    ("schemaVersion", "invalid-choice"): [2, 0, "1", True, 1.5, None],
    ("name", "empty-value"): ["", " \t", "\u200b", "\ufeff"],
    ("name", "too-long"): ["n" * 201],
    ("slug", "invalid-slug"): ["ab", "a" * 65, "Demo", "a_b", "a/b", "demo\n", "démo"],
    ("version", "invalid-version"): [
        *("1", "1.2", "v1.2.0", "01.2.0", "1.2.0-01", "1.2.0-", "1.2.0+", "1.2.0\n", " 1.2.0"),
        *("1.2.٣", "1.2.3.4"),
    ],
    ("description", "empty-value"): [""],
    ("description", "too-long"): ["d" * 281],
    ("license", "invalid-license"): [
        *("", "GPL", "GPL 2.0", "BSD-2", "Apache 2.0", "UNLICENSED", "MIT AND", "MIT ISC", "()"),
        *("MIT\n", "MIT OR\x1c ISC", "LLVM-exception", "LicenseRef-", "(" * 200),
    ],
    ("tags", "too-many-items"): [list("abcdefghi")],
    ("tags.0", "invalid-tag"): ["", " ", "\u200b", "..", "a//b", "a\x1b"],
    ("tags.0", "too-long"): ["t" * 51],
    ("sandboxProviders.0", "invalid-choice"): ["Docker", "daytona", 1],
    ("files.1", "forbidden-path"): [
        *("package.json", ".sandcastle", ".sandcastle-x/a", ".Sandcastle/a", ".sandcastle/.env"),
        *(".sandcastle/a/.ENV", ".sandcastle/logs/a", ".sandcastle/worktrees/a"),
        ".sandcastle/Patches/a",
    ],
    ("files.1", "unsafe-path"): [
        *("", "/etc/passwd", ".sandcastle/../a", ".sandcastle\\a", "./.sandcastle/a"),
        *(".sandcastle/", ".sandcastle/aux.md", ".sandcastle/.git/config"),
    ],
    ("files.1", "too-long"): [".sandcastle/" + "a" * 229],
    ("files", "too-many-items"): [[f".sandcastle/{n}" for n in range(1001)]],
    ("repositoryDirectory", "unsafe-path"): ["..", "/srv/app", "a\\b"],
    ("homepage", "invalid-url"): [
        *("", "example.com", "javascript:alert(1)", "ftp://example.com", "https://", "https://<x>"),
        *(" https://example.com", "https://example.com/a b", "https://example.com/\ufeff"),
        *("https://me:pw@example.com", "https://example.com:x", "https://example.com\\a"),
    ],
    ("sandcastle.packageName", "invalid-package-name"): ["", "a b", "--global", "x; ls", "@a"],
    ("sandcastle.versionRange", "invalid-version-range"): ["latest", ">=0.12.0, <1", ">=", "^٣"],
    ("sandcastle.versionRange", "empty-value"): [""],
    ("sandcastle.entrypoint", "forbidden-path"): ["main.ts"],
    ("agents.0.provider", "invalid-choice"): ["claude", "claudeCode", "Codex", None],
    ("agents.0.role", "too-long"): ["r" * 201],
    ("agents.0.model", "too-long"): ["m" * 201],
    ("agents.0.model", "empty-value"): [""],
    ("env.0.name", "invalid-env-name"): ["", "1A", "A-B", "A B", "A=1", "$(id)", "A\n", "É"],
    ("topology.nodes.0.role", "wrong-type"): [1, False, []],
    ("topology.nodes.0.label", "too-long"): ["l" * 201],
    ("topology.edges.0.label", "too-long"): ["l" * 201],
}


def errors_at(place, value):
    """The codes of the errors that name the place, on its line."""
    data = changed({place: value})
    here = ("workflow.json", line_of(data, place))
    name = re.sub(r"\.(\d+)", r"[\1]", place)
    errors = [e for e in errors_of(upload(saved(data))) if (e.file, e.line) == here]
    return [e.code for e in errors if e.message.startswith((f"{name} ", f"{name}:"))]


def test_every_field_is_kept_as_written():
    assert accepted({}).manifest == FULL


def test_defaults():
    manifest = check_upload(workflow_files()).manifest
    assert manifest["sandcastle"]["packageName"] == "@ai-hero/sandcastle"
    assert manifest["sandcastle"]["entrypoint"] == ".sandcastle/main.ts"
    assert [manifest[key] for key in ("tags", "sandboxProviders", "agents", "env")] == [[]] * 4
    assert not any(manifest["disclosures"].values())
    assert not {"$schema", "homepage", "topology", "postInstallNotes"} & set(manifest)


@pytest.mark.parametrize("place", REQUIRED.split())
def test_a_required_field_is_missed_at_the_object_that_lacks_it(place):
    data = changed({place: ABSENT})
    parent, _, key = place.rpartition(".")
    [error] = [e for e in errors_of(upload(saved(data))) if e.code == "missing-field"]
    assert f"{key} is missing" in error.message
    assert (error.file, error.line) == ("workflow.json", line_of(data, parent) if parent else 1)


@pytest.mark.parametrize("place", OPTIONAL.split())
def test_an_optional_field_may_be_left_out(place):
    errors = {error.code for error in errors_of(upload(saved(changed({place: ABSENT}))))}
    assert errors == ({"undeclared-env"} if place == "env" else set())  # .env.example names one


@pytest.mark.parametrize(
    ("place", "kind"), [(place, kind) for kind, places in TYPES.items() for place in places.split()]
)
def test_no_other_type_is_coerced(place, kind):
    for value in ("true", 1, True, None, [], {}):
        if type(value) is not kind:
            assert errors_at(place, value).count("wrong-type") == 1, value


@pytest.mark.parametrize("place", VALID)
def test_valid_values(place):
    for value in VALID[place]:
        assert errors_of(upload(saved(changed({place: value})))) == [], value


@pytest.mark.parametrize(("place", "code"), INVALID)
def test_invalid_values(place, code):
    for value in INVALID[place, code]:
        assert code in errors_at(place, value), value


@pytest.mark.parametrize(
    "provider", ["claude-code", "codex", "pi", "opencode", "cursor", "copilot"]
)
def test_providers(provider):
    files = workflow_files(agents=[{"role": "coder", "provider": provider, "model": "m"}])
    assert check_upload(files).providers == (provider,)


@pytest.mark.parametrize("name", ["_", "lower_case", "A1"])
def test_env_names(name):
    files = workflow_files(env=[{"name": name, "required": False}])
    assert check_upload(files).manifest["env"] == [{"name": name, "required": False}]


def test_hooks_are_kept_verbatim():
    hooks = {"hostHooks": ["cp  a 'b c'"], "sandboxHooks": ["npm ci && npm test"]}
    package = check_upload(workflow_files(disclosures=hooks))
    assert hooks.items() <= package.manifest["disclosures"].items()
    assert package.runs_on_host


def test_tags_and_the_directory_get_one_spelling():
    package = accepted({"tags": ["Code Review", "code-review"], "repositoryDirectory": "./a/b/"})
    assert (package.tags, package.repository_directory) == (("code-review",), "a/b")
