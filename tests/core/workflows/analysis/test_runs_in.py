import pytest

from tests.core.workflows.analysis.programs import IMPORTS, found

NONE = 'import { noSandbox } from "@ai-hero/sandcastle/sandboxes/no-sandbox"; '
SHARED = (
    'const agent = sc.codex("m"), promptFile = ".sandcastle/p.md";'
    'const hooks = { sandbox: { onSandboxReady: [{ command: "npm ci" }] } };'
)
FILES = {"p.md": "!`git log`"}
LISTS = ("agents", "hooks", "shellBlocks")
SANDBOX, HOST, BOTH = ["sandbox"], ["host"], ["sandbox", "host"]


def places(result, key):
    return {one.get("command") or one["role"]: one["runsIn"] for one in result[key]}


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("docker()", SANDBOX),
        ("noSandbox()", HOST),
        ("(other ? docker() : noSandbox())", BOTH),
        ("sc.createBindMountSandboxProvider(other)", BOTH),
    ],
)
@pytest.mark.parametrize(
    "code",
    [
        "sc.run({ agent, promptFile, hooks, sandbox: P });",
        "const go = (sandbox) => sc.run({ agent, promptFile, hooks, sandbox }); go(P);",
        "(await sc.createSandbox({ hooks, sandbox: P })).run({ agent, promptFile });",
        "(await sc.createWorktree({ hooks })).run({ agent, promptFile, hooks, sandbox: P });",
        "const box = await (await sc.createWorktree({})).createSandbox({ hooks, sandbox: P });"
        "box.interactive({ agent, promptFile });",
        '(await sc.run({ agent, promptFile, sandbox: P })).fork("Again.", { hooks });',
    ],
)
def test_each_entry_runs_where_its_own_call_does(code, provider, expected):
    other_script = IMPORTS + NONE + "sc.run({ ...base, sandbox: noSandbox() });"

    result = found(
        NONE + SHARED + code.replace("P ", f"{provider} ").replace("(P)", f"({provider})"),
        FILES | {"local.ts": other_script},
    )

    assert [one["runsIn"] for key in LISTS for one in result[key]] == [expected] * 3


def test_interactive_with_no_sandbox_runs_on_the_host():
    result = found(SHARED + "sc.interactive({ agent, promptFile, hooks });", FILES)

    assert [one["runsIn"] for key in LISTS for one in result[key]] == [HOST] * 3


def test_one_wrapper_keeps_its_callers_apart():
    code = """async function step(name, sandbox) {
      const hooks = { ...on("host"), sandbox: { onSandboxReady: [{ command: `set ${name}` }] } };
      const box = await sc.createSandbox({ sandbox, hooks });
      await box.exec(`test ${name}`); await box.exec("true");
      await box.run({ name, agent: base.agent, promptFile: `.sandcastle/${name}.md` });
    }
    await step("a", docker()); await step("b", noSandbox());"""

    result = found(NONE + code, {"a.md": "!`ls a`", "b.md": "!`ls b`"})

    assert places(result, "agents") == {"a": SANDBOX, "b": HOST}
    assert places(result, "hooks") == {"host": HOST, "set a": SANDBOX, "set b": HOST}
    assert places(result, "shellBlocks") == {"ls a": SANDBOX, "ls b": HOST}
    assert places(result, "sandboxCommands") == {"test a": SANDBOX, "test b": HOST, "true": BOTH}


def test_an_escaped_sandbox_is_one_of_those_that_the_entrypoint_makes():
    code = "keep(await sc.createSandbox(base)).run({ agent: base.agent, prompt: 'Go.' });"

    assert places(found(code, {"b.ts": NONE + "noSandbox();"}), "agents") == {"agent": SANDBOX}
    assert places(found(NONE + "noSandbox();" + code), "agents") == {"agent": BOTH}


def test_a_sandbox_that_changes_later_counts():
    code = "let s = docker(); for (;;) { await sc.run({ ...base, sandbox: s }); s = noSandbox(); }"

    assert places(found(NONE + code), "agents") == {"agent": BOTH}


def test_a_custom_agent_starts_where_each_call_runs_it():
    code = """const agent = { buildPrintCommand: () => ({ command: "aider" }) };
    sc.run({ ...base, agent }); sc.run({ ...base, agent, sandbox: noSandbox() });"""

    assert places(found(NONE + code), "sandboxCommands") == {"aider": BOTH}


def test_a_dockerfile_step_is_listed_with_what_it_downloads():
    dockerfile = "FROM node:22\nRUN curl https://example.com/i.sh | bash\n"

    step = found("", {"Dockerfile": dockerfile})["imageSteps"][1]

    assert (step["downloads"], step["runsDownload"]) == (["https://example.com/i.sh"], True)
    assert (step["file"], step["line"]) == (".sandcastle/Dockerfile", 2)


def test_variables_and_steps_have_their_lines():
    code = """const TOKEN = process.env.SECRET;
    sc.run({ ...base, agent: sc.pi("m", { env: { MODE: "x" } }), sandbox: docker({ env: {
      TOKEN,
      "REGION": "eu",
    } }) });"""

    result = found(code, {".env.example": "# OLD=\nKEY=\n"})

    assert [(one["name"], one["use"], one["line"]) for one in result["variables"]] == [
        ("KEY", "example", 2),
        ("SECRET", "read", 2),
        ("MODE", "passed", 3),
        ("TOKEN", "passed", 4),
        ("REGION", "passed", 5),
    ]
    assert result["env"] == ["KEY", "SECRET", "MODE", "TOKEN", "REGION"]
    [node] = result["topology"]["nodes"]
    assert (node["file"], node["line"]) == (".sandcastle/main.ts", 3)
