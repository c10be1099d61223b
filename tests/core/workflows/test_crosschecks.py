"""The manifest against the code."""

import json
import re
from pathlib import Path

import pytest

from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.check import check_upload
from marketplace.core.workflows.check import derived_again
from marketplace.core.workflows.checks.code import network_note
from tests.builders import workflow_files
from tests.core.workflows.analysis.programs import IMPORTS, analysed

PROJECT = Path(__file__).parents[3]
WRITER = {"role": "writer", "provider": "codex", "model": "m"}
NODE = {"id": "a", "role": "writer", "label": "Write"}
TWO = {"nodes": [NODE, NODE | {"id": "b", "role": "x"}], "edges": []}
RUN = 'sc.run({ ...base, name: "writer" });'
PROMPTED = RUN.replace("name:", 'prompt: undefined, promptFile: ".sandcastle/p.md", name:')


def package(code=RUN, files=None, **manifest):
    texts = {"main.ts": IMPORTS + code, **(files or {})}
    fields = {"agents": [WRITER], "topology": {"nodes": [NODE], "edges": []}} | manifest
    return workflow_files({f".sandcastle/{name}": text for name, text in texts.items()}, **fields)


def rewritten(files, **changes):
    """Changes the manifest alone. `None` removes a key."""
    manifest = json.loads(files["workflow.json"].content) | changes
    kept = {key: value for key, value in manifest.items() if value is not None}
    return files | {"workflow.json": File(json.dumps(kept).encode())}


def codes(files):
    try:
        findings = check_upload(files).warnings
    except InvalidPackage as refusal:
        findings = refusal.findings
    return [f"{finding.severity} {finding.code}" for finding in findings]


CASES = {
    "error undeclared-host-hook": package(RUN + 'sc.createSandbox({ ...base, hooks: on("a") });'),
    "error absent-sandbox-hook": package(disclosures={"sandboxHooks": ["a"]}),
    "error unknowable-hook": package(RUN + "sc.createSandbox({ ...base, hooks: on(other) });"),
    "error syntax-error": package(RUN + "const = ;"),
    "error missing-import": package('import "./gone.js";' + RUN),
    "error missing-prompt": package(PROMPTED),
    "error undeclared-shell-expansion": package(PROMPTED, {"p.md": "!`ls`"}),
    "error absent-shell-expansion": package(
        files={"prompt.md": ""}, disclosures={"usesShellExpansion": True}
    ),
    "error undeclared-agent": package(RUN + 'sc.run({ ...base, name: "other" });'),
    "error absent-agent": package(RUN, agents=[WRITER, WRITER | {"role": "x"}], topology=TWO),
    "error wrong-provider": package(agents=[WRITER | {"provider": "pi"}]),
    "error wrong-model": package(agents=[WRITER | {"model": "other"}]),
    "error undeclared-env": package(files={".env.example": "A=\n# B=\n"}),
    "error absent-env": package(files={".env.example": ""}, env=[{"name": "A", "required": True}]),
    "error undeclared-network": package(RUN + 'fetch("https://example.com");'),
    "error wrong-parallel": package(agents=[WRITER | {"parallel": True}]),
    "error rejected-call": package(RUN + 'sc.createSandbox({ branch: "a" });'),
    "warning wrong-topology": package(topology={"nodes": [NODE | {"fanOut": True}], "edges": []}),
    "error secret": package(files={"auth.json": "{}"}),
    "warning env-not-listed": package(RUN + "process.env.A;"),
    "warning unfilled-placeholder": package(PROMPTED, {"p.md": "{{ A }} {{SOURCE_BRANCH}}"}),
    "warning undeclared-sandbox": package(sandboxProviders=["podman"]),
    "warning unfollowed-code": package(RUN + "eval(other);"),
    "warning no-topology": package(topology={"nodes": [], "edges": []}),
    "warning agent-not-in-topology": package(
        topology={"nodes": [NODE | {"role": None}], "edges": []}
    ),
}


@pytest.mark.parametrize("expected", CASES)
def test_each_mismatch_has_its_own_finding(expected):
    assert codes(CASES[expected]) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "sc.run(base);",
        "sc.run({ ...base, name: `task ${process.argv[2]}` });",
        'sc.run({ ...base, name: "Writer", agent: sc.codex(process.argv[2] ?? "other") });',
        'sc.run({ ...base, name: "writer", agent: process.argv[2] ? sc.pi("p") : base.agent });',
    ],
)
def test_what_is_only_known_at_run_time_is_no_mismatch(code):
    assert codes(package(code)) == []


@pytest.mark.parametrize(("name", "is_reported"), [("a.test.ts", False), ("a.ts", True)])
def test_a_prompt_that_a_test_makes_up_is_not_missing(name, is_reported):
    helper = "export const go = (promptFile) => sc.run({ ...base, prompt: undefined, promptFile });"
    files = {"go.ts": IMPORTS + helper, name: 'import { go } from "./go.js"; go("/x/p.md");'}
    assert ("warning missing-prompt" in codes(package(files=files))) == is_reported


def test_host_access_is_shown_and_does_not_block():
    checked = check_upload(package(RUN + 'Bun.spawn(["git", "push"]);'))

    assert checked.runs_on_host
    assert checked.analysis["hostAccess"][0]["detail"] == "git push"
    assert not check_upload(package()).runs_on_host


def test_a_stored_version_is_analysed_again_even_if_it_would_now_be_refused():
    derived = derived_again(rewritten(CASES["error undeclared-host-hook"], topology=None))

    assert (derived.analysis["hostHooks"], derived.runs_on_host) == (["a"], True)
    assert derived.graph.inferred
    assert [(node.label, node.provider) for node in derived.graph.nodes] == [("writer", "codex")]


@pytest.mark.parametrize(
    "code",
    [
        "[1, 2].map((n) => sc.run({ ...base, name: `writer-${n}` }));",
        'sc.run({ ...base, name: "docsWriter" });',
        'sc.run({ ...base, name: "write" });',
    ],
)
def test_a_role_may_be_a_word_of_the_name(code):
    assert "error absent-agent" not in codes(package(code))
    assert "error undeclared-agent" not in codes(package(code))
    assert "error wrong-model" in codes(package(code, agents=[WRITER | {"model": "other"}]))


def test_a_declared_role_does_not_cover_a_longer_name_beside_it():
    code = RUN + 'sc.run({ ...base, name: "docs-writer" });'

    assert codes(package(code)) == ["error undeclared-agent"]


def test_a_manifest_may_leave_its_agents_out():
    assert codes(rewritten(package(), agents=None, topology=None)) == [
        "warning undeclared-agent",
        "warning no-topology",
    ]


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("await fetch(process.argv[2]);", "error"),
        ('import https from "node:https"; https.get("https://example.com");', "error"),
        ('new WebSocket("wss://example.com");', "error"),
        ('Bun.spawn(["curl", "https://example.com"]);', "warning"),
        ('docker({ network: "host" });', "warning"),
    ],
)
def test_network_use_needs_a_note(code, severity):
    def noted(note):
        return codes(package(RUN + code, disclosures={"networkAccess": note}))

    assert noted("") == noted(" \n") == [f"{severity} undeclared-network"]
    assert noted(network_note(analysed(RUN + code))) == []


CALL = RUN.rstrip(";")


@pytest.mark.parametrize(
    ("code", "is_parallel"),
    [
        (f"for (const n of process.argv) await {CALL};", False),
        (f"await {CALL}; await {CALL};", False),
        (f"await Promise.all([{CALL}, {CALL}]);", True),
        (f"await Promise.allSettled(process.argv.map(async () => await {CALL}));", True),
        (
            f"const a = []; for (const n of process.argv) a.push({CALL}); await Promise.all(a);",
            True,
        ),
        (f"await Promise.all(Array.from({{ length: 3 }}, () => {CALL}));", True),
        (f"process.argv.forEach(async () => {{ await {CALL}; }});", True),
        (f"const a = {CALL}, b = {CALL}; await a; await b;", True),
        (f"const go = () => {CALL}; const a = go(), b = go(); await Promise.all([a, b]);", True),
    ],
)
def test_parallel_must_be_what_the_code_does(code, is_parallel):
    def declaring(**claim):
        topology = {"nodes": [NODE | {"fanOut": is_parallel}], "edges": []}
        return codes(package(code, agents=[WRITER | claim], topology=topology))

    assert declaring(parallel=is_parallel) == []
    assert declaring(parallel=not is_parallel) == ["error wrong-parallel"]
    assert declaring() == ["warning wrong-parallel"] * is_parallel


@pytest.mark.parametrize(
    ("code", "files", "expected"),
    [
        ('console.log("Hello");', {}, ["error"]),
        (f"async function main() {{ {RUN} }}", {}, ["error"]),
        ("", {"other.ts": IMPORTS + RUN + 'Bun.spawn(["ls"]);'}, ["error"]),
        ('Bun.spawn(["tsx", ".sandcastle/other.ts"]);', {"other.ts": IMPORTS + RUN}, ["warning"]),
        ('sc.createSandbox({ branch: "a", sandbox: docker() });', {}, ["warning"]),
        ('import "./other.ts";', {"other.ts": 'Bun.spawn(["ls"]);'}, ["warning"]),
        ('import "./other.ts";', {"other.ts": IMPORTS + RUN}, []),
    ],
)
def test_the_entrypoint_must_run_an_agent(code, files, expected):
    found = [line.split()[0] for line in codes(package(code, files)) if "idle-entrypoint" in line]

    assert found == expected


@pytest.mark.parametrize(
    ("name", "text", "version_range", "counts"),
    [
        ("spare.md", "See `a`:\n!`ls`", "^0.13.0", True),
        ("prompts/Spare.TXT", "!\1`ls`", "^0.13.0", True),
        ("spare.md", "<!-- !`ls` -->", "^0.12.0", True),
        ("spare.md", "<!-- !`ls` -->", "^0.13.0", False),
        ("STANDARDS.md", "Prefer `user?` to `user!` and `any`.", "^0.13.0", False),
        ("CHANGELOG.md", "Drop !`ls`.", "^0.13.0", False),
    ],
)
def test_a_prompt_that_no_call_names_still_counts(name, text, version_range, counts):
    files = package(files={name: text}, sandcastle={"versionRange": version_range})

    assert codes(files) == ["error undeclared-shell-expansion"] * counts


def test_a_shipped_prompt_may_be_the_reason_for_declaring_shell_expansion():
    declared = {"usesShellExpansion": True}

    assert codes(package(files={"prompt.md": "!`ls`"}, disclosures=declared)) == []
    assert codes(package(files={"prompt.md": "", "README.md": "!`ls`"}, disclosures=declared)) == [
        "error absent-shell-expansion"
    ]


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ({"slug": "X"}, {"invalid-slug", "undeclared-host-hook"}),
        ({"agents": 1}, {"wrong-type", "undeclared-host-hook"}),
        (
            {"sandcastle": {"versionRange": "new"}},
            {"invalid-version-range", "undeclared-host-hook"},
        ),
        ({"disclosures": {"hostHooks": "a"}}, {"wrong-type"}),
        ({"sandcastle": {"versionRange": "*", "entrypoint": 1}}, {"wrong-type"}),
    ],
)
def test_a_mistake_in_the_manifest_hides_only_the_checks_that_need_its_field(mistake, expected):
    code = RUN + 'sc.createSandbox({ ...base, hooks: on("a") });'

    reported = codes(rewritten(package(code, {"auth.json": "{}"}), **mistake))

    assert set(reported) == {f"error {code}" for code in expected | {"secret"}}


def test_a_key_in_a_file_name_is_refused_and_never_shown():
    key = "ghp_" + "Zq8LmN4vTx7RkP2wYb5HcJ9dFg3SaB6eUi1o"
    files = package(files={f"{key}.ts": "eval(other);"})

    with pytest.raises(InvalidPackage, match="secret") as refusal:
        check_upload(files)

    assert key not in str(refusal.value) + json.dumps(derived_again(files).analysis)


def test_what_cannot_be_followed_is_said_once_for_a_file():
    twice = "eval(other);\neval(other + 1);\n"
    files = package(RUN + 'import "./more.ts";\n' + twice, {"more.ts": twice})
    assert codes(files) == ["warning unfollowed-code"] * 2


def test_the_manual_explains_every_code_and_no_other():
    """A code is any hyphenated word in a module that makes findings, bar a few that are not."""
    not_codes = {"approved-only", "bin-dir", "claude-code", "dev-decks", "review-loop"}
    makes_findings = re.compile(
        r"base\.findings import .*\b(error|warning)\b|base\.json_document import"
        r"|\bConstraint\(\"|GitError"
    )
    used = {"secret", "unreadable"}
    for path in PROJECT.glob("marketplace/**/*.py"):
        if path.parent.name in ("running", "indexing"):  # their own pages explain their codes
            continue
        if makes_findings.search(source := path.read_text("utf-8")):
            used.update(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source))
    manual = (PROJECT / "docs/findings.md").read_text("utf-8")

    assert set(re.findall(r"^\| `([a-z-]+)` \|", manual, re.M)) ^ (used - not_codes) == set()
