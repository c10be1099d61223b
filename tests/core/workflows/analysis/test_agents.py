"""Agents, their order, and their prompts."""

import pytest

from tests.core.workflows.analysis.programs import found

GO = "const go = (name) => sc.run({ ...base, name }); "


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ('name: "a", agent: sc.claudeCode("x")', [("a", "claude-code", "x")]),
        ('name: "a", agent: sc.pi(process.env.M ?? "x")', [("a", "pi", "x")]),
        ('name: "a", agent: sc.pi(process.env.M)', [("a", "pi", None)]),
        ('name: "a", agent: other', [("a", None, None)]),
        ('name: "a", agent: sc.opencode("x", { agent: "build" })', [("a", "opencode", "x")]),
        ('name: "a", agent: undefined, model: "x"', [("a", "claude-code", "x")]),
        ('name: "a", agent: pick("pi")', [("a", "pi", "p")]),
        ('name: "a", agent: pick("cursor")', [("a", "cursor", "c")]),
        ('name: "a", agent: pick(other)', [("a", "pi", "p"), ("a", "cursor", "c")]),
        ('name: "a", agent: sc.pi(other ? "x" : "y")', [("a", "pi", "x"), ("a", "pi", "y")]),
        ("name: `fix-${id}-r${n} (attempt ${n})`", [("fix", "codex", "m")]),
        ("name: other ? `fix-${id}` : `fix-issue-${id}`", [("fix", "codex", "m")]),
        ('name: "Fixer #" + issue.id', [("Fixer", "codex", "m")]),
        ('promptFile: ".sandcastle/plan-prompt.md"', [("plan", "codex", "m")]),
    ],
)
def test_an_agent_has_a_role_a_provider_and_a_model(options, expected):
    pick = 'function pick(n) { if (n === "pi") return sc.pi("p"); return sc.cursor("c"); }'

    agents = found(f"{pick} sc.run({{ ...base, {options} }});")["agents"]

    assert [(agent["role"], agent["provider"], agent["model"]) for agent in agents] == expected


TOOLS = [
    'const tool = process.env.TOOL ?? "codex";',
    "const tool = process.argv[2];",
    'const tool = process.argv.includes("-c") ? "codex" : "pi";',
]
# The names mislead on purpose: only the code says whose each model is.
MODELS = [
    'const model = process.env.MODEL ?? { pi: "gpt-5", codex: "a/b" }[tool];',
    'const isPi = tool === "pi"; const model = !isPi ? "a/b" : "gpt-5";',
    'function of(t) { if ("pi" === t) return "gpt-5"; return "a/b"; } const model = of(tool);',
    'let model; switch (tool) { case "pi": model = "gpt-5"; break; default: model = "a/b"; }',
    'const { model } = { pi: { model: "gpt-5" }, codex: { model: "a/b" } }[tool];',
]
CALLS = [
    'go(tool === "pi" ? sc.pi(model) : sc.codex(model));',
    'go(tool === "pi" ? { ...sc.pi(model), env: {} } : sc.codex(model));',
    "go({ pi: sc.pi, codex: sc.codex }[tool](model));",
    "const make = { pi: (m) => sc.pi(m), codex: (m) => sc.codex(m) }[tool]; go(make(model));",
    'if (tool === "pi") go(sc.pi(model)); else go(sc.codex(model));',
    'function make(t, m) { if (t !== "pi") return sc.codex(m); return sc.pi(m); } '
    "go(make(tool, model));",
]


def agents_of(code):
    agents = found(f'const go = (agent, name = "a") => sc.run({{ ...base, agent, name }}); {code}')
    return {(agent["role"], agent["provider"], agent["model"]) for agent in agents["agents"]}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("model", MODELS)
def test_one_setting_picks_both_provider_and_model(model, call):
    for tool in TOOLS:
        assert agents_of(tool + model + call) == {("a", "pi", "gpt-5"), ("a", "codex", "a/b")}


@pytest.mark.parametrize(
    "call",
    [
        'go(one.tool === "pi" ? sc.pi(one.model) : sc.codex(one.model), one.role);',
        "go(one.make(one.model), one.role);",
    ],
)
def test_the_fields_of_one_entry_stay_together(call):
    table = """const one = [
      { role: "a", tool: "pi", make: sc.pi, model: "x" },
      { role: "b", tool: "codex", make: sc.codex, model: "y" },
      { role: "c", tool: "codex", make: sc.codex, model: "x" },
    ][process.argv[2]];"""

    assert agents_of(table + call) == {("a", "pi", "x"), ("b", "codex", "y"), ("c", "codex", "x")}


def test_an_entry_that_constants_rule_out_gives_no_agent():
    code = 'const TOOL = "pi"; go(TOOL === "pi" ? sc.pi("x") : { ...sc.codex("y") });'

    assert agents_of(code) == {("a", "pi", "x")}


@pytest.mark.parametrize(
    "make",
    [
        "const model = MODELS[role]; "
        'return model.startsWith("x") ? sc.pi(model) : sc.codex(model);',
        "const model = process.env[role] ?? MODELS[role]; "
        'return model.endsWith("x") ? sc.pi(model) : sc.codex(model);',
        "const model = process.env[role] ?? MODELS[role]; "
        "return /^x/.test(model) ? sc.pi(model) : sc.codex(model);",
        "const model = MODELS[role]; "
        'return ["y", "z"].includes(model) ? sc.codex(model) : sc.pi(model);',
        'return new Map([["a", sc.pi("x")], ["b", sc.codex("y")]]).get(role);',
        'return [{ id: "a", it: sc.pi("x") }, { id: "b", it: sc.codex("y") }]'
        ".find((entry) => entry.id === role).it;",
        'const both = { a: "pi:x", b: "codex:y" }[role], colon = both.indexOf(":"); '
        "return sc[both.slice(0, colon)](both.slice(colon + 1));",
    ],
)
def test_a_lookup_or_a_test_of_constants_picks_one_agent(make):
    code = f'const MODELS = {{ a: "x", b: "y" }}; function make(role) {{ {make} }}'

    agents = agents_of(code + 'await go(make("a"), "a"); await go(make("b"), "b");')

    assert {agent for agent in agents if agent[2]} == {("a", "pi", "x"), ("b", "codex", "y")}


def test_an_option_on_the_command_line_has_its_default():
    code = 'const options = { model: { type: "string", default: "x" } };'
    code += 'go(sc.pi(require("node:util").parseArgs({ options }).values.model));'

    assert agents_of(code) == {("a", "pi", "x")}


def test_settings_that_are_apart_give_every_combination():
    code = 'const model = process.env.A === "1" ? "opus" : "gpt-5";'
    code += 'go(process.env.B === "1" ? sc.claudeCode(model) : sc.codex(model));'

    assert len(agents_of(code)) == 4


@pytest.mark.parametrize(
    ("agent", "provider", "model"),
    [
        (
            "{ buildPrintCommand: (o) => ({ command: `aid --model '${M}' ${o.prompt}` }) }",
            "custom",
            "x",
        ),
        ("{ model: M, buildPrintCommand: other }", "custom", "x"),
        ('{ buildPrintCommand() { return { command: "aid" }; } }', "custom", None),
        (
            "new (class { constructor(private m) {} buildPrintCommand() { "
            'const words = ["aid"]; words.push("-m", this.m); '
            'return { command: words.join(" ") }; } })(M)',
            "custom",
            "x",
        ),
        ('{ ...inner, buildPrintCommand: () => ({ command: "aid" }) }', "pi", "x"),
        ("{ buildPrintCommand: (o) => inner.buildPrintCommand(o) }", "pi", "x"),
    ],
)
def test_a_custom_agent_is_an_agent(agent, provider, model):
    code = f'const M = "x", inner = sc.pi(M); go({agent});'

    assert agents_of(code) == {("a", provider, model)}


def test_the_command_of_a_custom_agent_is_shown():
    agent = "{ buildPrintCommand: ({ prompt }) => ({ command: `aid --yes ${prompt}` }) }"

    result = found(f"sc.run({{ ...base, agent: {agent} }});")

    assert [one["command"] for one in result["sandboxCommands"]] == ["aid --yes …"]


@pytest.mark.parametrize("path", ['"./.sandcastle/s.json"', 'new URL("s.json", import.meta.url)'])
def test_a_settings_file_gives_a_default_model_but_no_sure_hook(path):
    code = f'const own = JSON.parse(require("fs").readFileSync({path}, "utf8"));'
    code += "sc.run({ ...base, agent: sc.pi(own.model), hooks: on(own.setup) });"

    result = found(code, {"s.json": '{"model": "x", "setup": "make"}'})

    assert [agent["model"] for agent in result["agents"]] == ["x"]
    assert [one["what"] for one in result["unresolved"]] == ["hook command"]


def test_agents_of_code_that_never_runs_are_left_out():
    other = 'import { run, pi } from "@ai-hero/sandcastle"; run({ name: "b", agent: pi("x") });'

    agents = found(GO + 'go("a");', {"other.ts": other})["agents"]

    assert [agent["role"] for agent in agents] == ["a"]


@pytest.mark.parametrize(
    ("code", "arrows", "fanned_out"),
    [
        ('await go("a"); await go("b");', "a>b", ""),
        ('for (const name of ["a", "b", "c"]) await go(name);', "a>b b>c", ""),
        ('while (x) { await go("a"); if (y) continue; await go("b"); }', "a>b b~a", ""),
        ('for (const task of tasks) await go("a");', "a~a", ""),
        (
            'await go("a"); await Promise.all(tasks.map(() => go("b"))); await go("c");',
            "a>b b>c",
            "b",
        ),
        ('for (const task of tasks) all.push(go("a")); await go("b");', "a>b", "a"),
        ('await Promise.all([go("a"), go("b")]); await go("c");', "a>c b>c", ""),
        ('await Promise.all([go("a"), go("a")]);', "", "a"),
        (
            'await go("a"); if (x) await go("b"); else await go("c"); await go("d");',
            "a>b a>c b>d c>d",
            "",
        ),
        ('await go("a"); await go("b"); await go("a");', "a>b b~a", ""),
        (
            'for (;;) { await go("a"); if (x) break; await go("b"); } await go("c");',
            "a>b b~a a>c",
            "",
        ),
        (
            'while (x) { await go("a"); if (y) { await go("b"); break; } await go("c"); }',
            "a>b a>c c~a",
            "",
        ),
        (
            'switch (x) { case 1: await go("a"); break; default: await go("b"); } await go("c");',
            "b>c a>c",
            "",
        ),
        (
            'const a = go("a"), b = go("b"); await Promise.all([a, b]); await go("c");',
            "a>c b>c",
            "",
        ),
        ('async function f() { await go("a"); await go("b"); await f(); } f();', "a>b b~a", ""),
        ('for (const task of tasks) { const job = go("a"); await job; }', "a~a", ""),
        ('const a = await go("a"); await go("b"); await a.resume("More.");', "a>b b~a", ""),
        ('const a = await go("a"); await Promise.all(tasks.map(() => a.fork("Go.")));', "", "a"),
        ('await each(tasks, () => go("a"), { concurrency: 4 });', "", "a"),
    ],
)
def test_the_topology_follows_calls_fan_outs_and_loops(code, arrows, fanned_out):
    result = found(GO + code)

    edges = result["topology"]["edges"]
    assert " ".join(e["from"] + ("~" if e.get("loop") else ">") + e["to"] for e in edges) == arrows
    assert "".join(agent["role"] for agent in result["agents"] if agent["parallel"]) == fanned_out


@pytest.mark.parametrize(
    ("prompt", "version_range", "blocks"),
    [
        ("```\n\\!`a\nb` !`c`\n```", "^0.13.0", [("a\nb", 2, 3), ("c", 3, 3)]),
        ("!\1`a`", "^0.13.0", [("a", 1, 1)]),
        ("! `a` and !`` and `b`", "^0.13.0", []),
        ("<!-- !`a` --> !`b` <!-- !`c`", "^0.13.0", [("b", 1, 1)]),
        ("<!-- !`a` -->", ">0.12", []),
        ("<!-- !`a` -->", ">0.12.0", [("a", 1, 1)]),
        ("<!-- !`a` -->", "^0.13.0 || 0.12.x", [("a", 1, 1)]),
        ("<!-- !`a` -->", "*", [("a", 1, 1)]),
    ],
)
def test_a_block_counts_if_a_release_in_the_range_would_run_it(prompt, version_range, blocks):
    code = 'sc.run({ ...base, promptFile: "./.sandcastle/p.txt" });'

    result = found(code, {"p.txt": prompt, "unused.md": "!`no`"}, version_range)

    assert [(b["command"], b["line"], b["endLine"]) for b in result["shellBlocks"]] == blocks
    assert result["usesShellExpansion"] == bool(blocks)


@pytest.mark.parametrize(
    "path",
    [
        'require("path").join(import.meta.dirname, "..", ".sandcastle", "p.md")',
        'require("path").resolve(".sandcastle/p.md")',
        'require("url").fileURLToPath(new URL("./p.md", import.meta.url))',
        'new URL("./", import.meta.url).pathname + "p.md"',
        'new URL("p.md", new URL(".", import.meta.url)).pathname',
        'require("path").join(process.cwd(), ".sandcastle/") + "p.md"',
        "`${process.cwd()}/.sandcastle/p.md`",
        "`.sandcastle/${process.argv[2]}.md`",
        "process.argv[2]",
    ],
)
def test_a_computed_prompt_is_scanned(path):
    result = found(f"sc.run({{ ...base, promptFile: {path} }});", {"p.md": "!`a`"})

    assert result["usesShellExpansion"]
    assert bool(result["unresolved"]) == ("argv" in path)


def test_an_inline_prompt_expands_only_in_early_releases():
    code = 'sc.run({ ...base, prompt: "!`a`" });'

    assert not found(code, version_range="^0.5.4")["usesShellExpansion"]
    assert found(code, version_range="^0.5.3")["usesShellExpansion"]


def test_variables_come_from_the_example_file_and_the_code():
    code = 'const { B } = process.env; process.env["C"]; process.env.PATH;'

    assert found(code, {".env.example": "\ufeffA=\r\n# OFF=\r\n"})["env"] == ["A", "B", "C"]
