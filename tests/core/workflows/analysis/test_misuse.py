"""Calls that Sandcastle rejects, and calls like them that it takes."""

import pytest

from tests.builders import workflow_files
from tests.core.workflows.analysis.programs import IMPORTS
from tests.core.workflows.manifests import findings_of

PRELUDE = IMPORTS + (
    'import { vercel } from "@ai-hero/sandcastle/sandboxes/vercel"; '
    'const { agent, sandbox, prompt } = base, promptFile = ".sandcastle/p.md"; '
    'const box = await sc.createSandbox({ branch: "a", sandbox: docker({ env: { A: "1" } }) }); '
    'const tree = await sc.createWorktree({ branchStrategy: { type: "merge-to-head" } }); '
    'const withA = sc.codex("m", { env: { A: process.argv[2] } }), args = process.argv;\n'
)
PLAN = 'output: sc.Output.string({ tag: "plan" })'


def rejections(code, version_range="^0.13.0"):
    texts = {".sandcastle/main.ts": PRELUDE + code, ".sandcastle/p.md": "Answer in <plan>."}
    files = workflow_files(texts, sandcastle={"versionRange": version_range})
    return [finding for finding in findings_of(files) if finding.code == "rejected-call"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("sc.run({ agent, prompt });", 'no "sandbox"'),
        ("tree.run({ agent, prompt });", 'no "sandbox"'),
        ("tree.createSandbox({});", 'no "sandbox"'),
        ("sc.createWorktree({});", 'no "branchStrategy"'),
        ("box.run({ prompt });", 'no "agent"'),
        ("sc.run({ ...base, promptFile });", "both"),
        ("sc.interactive({ agent, prompt, promptFile });", "both"),
        ("sc.run({ agent, sandbox });", "neither"),
        ("box.interactive({ agent });", "neither"),
        ("sc.run({ ...base, promptArgs: { A: 1 } });", "inline"),
        ("box.run({ agent, prompt: args[2], promptArgs: { A: args[3] } });", "inline"),
        ("const go = (more) => sc.run({ ...base, ...more }); go({}); go({ promptFile });", "both"),
        ("if (args[2]) sc.run({ ...base, promptArgs: { A: 1 } });", "inline"),
        ('box.run({ agent, promptFile, promptArgs: { TARGET_BRANCH: "a" } });', "TARGET_BRANCH"),
        ('sc.run({ prompt, agent: withA, sandbox: docker({ env: { A: "2" } }) });', 'set "A"'),
        ("box.run({ prompt, agent: withA });", 'set "A"'),
        ('box.run({ prompt, agent: sc.pi("m", { env: { "A-B": "1" } }) });', "variable's name"),
        ('sc.run({ ...base, sandbox: vercel(), branchStrategy: { type: "head" } });', "remote"),
        ('sc.run({ ...base, copyToWorktree: ["a"] });', "copyToWorktree"),
        ('sc.interactive({ agent, copyToWorktree: ["a"] });', "copyToWorktree"),
        ('sc.run({ ...base, resumeSession: "a", maxIterations: 2 });', "one iteration"),
        ('sc.run({ ...base, resumeSession: "a", agent: sc.cursor("m") });', "cannot resume"),
        ("sc.run({ ...base, forkSession: true });", "forkSession"),
        (f"sc.run({{ agent, sandbox, promptFile, {PLAN}, maxIterations: 3 }});", "one iteration"),
        (f"sc.run({{ ...base, {PLAN} }});", "<plan>"),
        (
            'sc.run({ agent: sc.cursor("m"), sandbox, promptFile, '
            'output: sc.Output.string({ tag: "plan", maxRetries: 2 }) });',
            "retry",
        ),
        ("sc.run({ ...base, idleTimeoutSeconds: 0 });", "more than 0"),
    ],
)
def test_a_call_that_is_sure_to_fail_is_an_error_at_its_line(code, words):
    [finding] = rejections(code)

    assert (finding.severity, finding.line) == ("error", 3)
    assert words in finding.message


@pytest.mark.parametrize(
    "code",
    [
        "sc.interactive({ agent }); tree.interactive({ agent }); box.run({ agent, prompt });",
        "sc.run({ ...base, promptArgs: {} });",
        "sc.run({ ...base, prompt: undefined, promptFile, promptArgs: { A: 1 } });",
        "sc.run({ ...base, prompt: args[2], promptFile });",
        "sc.run({ agent, sandbox, ...(args[2] ? { prompt } : { promptFile }) });",
        "sc.run({ ...base, promptArgs: { ...(args[2] ? { A: 1 } : {}) } });",
        "const o = { agent, prompt }; o.sandbox = sandbox; sc.run(o);",
        "const o = { agent, sandbox }; if (args[2]) o.prompt = prompt; "
        "else o.promptFile = promptFile; sc.run(o);",
        "const o = { ...base, promptFile }; delete o.prompt; sc.run(o);",
        "const go = (o) => o.promptFile ? sc.run({ ...o, promptArgs: { A: 1 } }) : sc.run(o); "
        "go(base);",
        "function go(o) { if (o.prompt) return sc.run(o); sc.run({ ...o, promptFile }); } "
        "go(base);",
        "function go({ text, file }) { if (text) return sc.run({ agent, sandbox, prompt: text }); "
        "sc.run({ agent, sandbox, promptFile: file }); } go({ text: prompt });",
        'sc.run({ prompt, agent: withA, sandbox: docker({ env: { B: "2" } }) });',
        'sc.run({ ...base, sandbox: vercel(), copyToWorktree: ["a"] });',
        'sc.run({ ...base, copyToWorktree: ["a"], branchStrategy: { type: "merge-to-head" } });',
        'sc.run({ ...base, copyToWorktree: [] }); tree.run({ ...base, copyToWorktree: ["a"] });',
        'sc.run({ ...base, copyToWorktree: ["a"].filter(check) });',
        f"sc.run({{ agent, sandbox, promptFile, {PLAN}, maxIterations: 1 }});",
        f"sc.run({{ ...base, prompt: `Do ${{args[2]}}.`, {PLAN} }});",
    ],
)
def test_a_call_that_may_work_is_let_be(code):
    assert rejections(code) == []


@pytest.mark.parametrize(
    ("version_range", "expected"),
    [("^0.2.4", []), (">=0.2.0", ["warning"]), ("0.3.x", ["error"]), (">=1.1.0", ["error"])],
)
def test_an_older_shape_is_judged_by_the_version_range(version_range, expected):
    found = rejections("sc.run({ agent, prompt });", version_range)

    assert [finding.severity for finding in found] == expected


def test_a_call_that_the_entrypoint_never_reaches_only_warns():
    [finding] = rejections("function unused() { sc.run({ agent, prompt }); }")

    assert finding.severity == "warning"
