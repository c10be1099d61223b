"""A hook is found, or the analysis says that it cannot rule one out."""

import pytest

from tests.core.workflows.analysis.programs import analysed, found

RUN = "await sc.run({ ...base, hooks });"
EMPTY = "const hooks = { host: { onWorktreeReady: [] } }; "
FILES = {
    "esm.ts": 'export { run as go } from "@ai-hero/sandcastle"; export default "make";',
    "star.ts": 'export * from "@ai-hero/sandcastle"; export * from "./esm.js"; export const a = 1;',
    "old.cjs": 'module.exports = { command: "make" }; exports.unused = 1;',
    "data.json": '{"host": {"onSandboxReady": [{"command": "make"}]}}',
    "lib/index.mts": 'export function command() { return "make"; }',
}


@pytest.mark.parametrize(
    "code",
    [
        f'const hooks = on("make") satisfies object; {RUN}',
        f'const tool = "ma" as const, hooks = on(`${{tool}}` + ["k", "e"].join("")); {RUN}',
        f'const hooks = on("\\x6da\\u{{6b}}e"); {RUN}',
        f'const hooks = process.env.X ? on("make") : undefined; {RUN}',
        f'const hooks = {{ ...(process.env.X && on("make")) }}; {RUN}',
        f'const hooks = {{ ["ho" + "st"]: on("make").host }}; {RUN}',
        f'const hooks = {{ get host() {{ return on("make").host; }} }}; {RUN}',
        f'const hooks = Object.assign({{}}, Object.freeze(on("make"))); {RUN}',
        f'const hooks = Object.fromEntries(Object.entries(on("make"))); {RUN}',
        f'const hooks = Object.create(on("make")); {RUN}',
        f'let hooks; if (process.argv[2]) hooks = on("make"); {RUN}',
        f'{{ var hooks = on("make"); }} {RUN}',
        f'enum C {{ Build = "make" }} const hooks = on(C.Build); {RUN}',
        f'namespace N {{ export const c = "make"; }} const hooks = on(N.c); {RUN}',
        f'const hooks = new Map([["a", on("make")]]).get("a"); {RUN}',
        f"const hooks = {{ host: {{ onSandboxReady: "
        f'["make"].map((command) => ({{ command }})) }} }}; {RUN}',
        f'{EMPTY} hooks.host.onWorktreeReady.push({{ command: "make" }}); {RUN}',
        f'{EMPTY} const add = (list) => {{ list[0] = {{ command: "make" }}; }}; '
        f"add(hooks.host.onWorktreeReady); {RUN}",
        f'import command from "./esm"; const hooks = on(command); {RUN}',
        f'const hooks = on(require("./old.cjs").command); {RUN}',
        f'import hooks from "./data.json" with {{ type: "json" }}; {RUN}',
        f'import {{ command }} from "./lib"; const hooks = on(command()); {RUN}',
        'import { go } from "./esm.js"; go({ ...base, hooks: on("make") });',
        'import { run } from "./star"; run({ ...base, hooks: on("make") });',
        "const { run: go, ...rest } = sc; go(base); "
        'rest.run ?? sc["r" + "un"]({ ...base, hooks: on("make") });',
        'const { r\\u0075n } = await import("@ai-hero/sandcastle"); '
        'run({ ...base, hooks: on("make") });',
        'import("@ai-hero/sandcastle").then((m) => m.run({ ...base, hooks: on("make") }));',
        'import go = sc.run; go({ ...base, hooks: on("make") });',
        "const made = () => ({ host: { onSandboxReady: [] } }); "
        "await sc.run({ ...base, hooks: made() }); "
        f'const hooks = made(); hooks.host.onSandboxReady.push({{ command: "make" }}); {RUN}',
        f'class Failed extends Error {{}} report(new Failed()); const hooks = on("make"); {RUN}',
        'sc.run.call(null, { ...base, hooks: on("make") });',
        'sc.run.apply(null, [{ ...base, hooks: on("make") }]);',
        'sc.run.bind(null, { ...base, hooks: on("make") })();',
        '[{ ...base, hooks: on("make") }].forEach(sc.run);',
        'const go = (...all) => sc.run(...all); go({ ...base, hooks: on("make") });',
        'function go({ hooks = on("make"), ...rest }) { sc.run({ ...rest, hooks }); } go(base);',
        "function retry(o, n) { try { return sc.run(o); } catch { return retry(o, n + 1); } } "
        'retry({ ...base, hooks: on("make") }, 0);',
        "class A { constructor(private c) {} go() { sc.run({ ...base, hooks: on(this.c) }); } "
        '} class B extends A { constructor() { super("make"); } } new B().go();',
        "await using tree = await sc.createWorktree({}); "
        'await [tree][0].createSandbox({ sandbox: docker(), hooks: on("make") });',
        'await sc.createWorktree({ hooks: on("make") });',
        '(await sc.run(base)).resume("More.", { hooks: on("make") });',
        'function never() { sc.run({ ...base, hooks: on("make") }); }',
        'setTimeout(() => sc.run({ ...base, hooks })); const hooks = on("make");',
        '// a comment\u2028sc.run({ ...base, hooks: on("make") });',
        '// a comment\rsc.run({ ...base, hooks: on("make") });',
        'await sc.run({ ...base, hooks: on("other"), ...{ hooks: on("make") } });',
    ],
)
def test_a_hook_made_of_constants_is_found(code):
    result = found(code, FILES)

    assert (result["hostHooks"], result["unresolved"]) == (["make"], [])


@pytest.mark.parametrize(
    "code",
    [
        f"const hooks = on(process.env.X); {RUN}",
        f'const hooks = on(process.env.X ?? "make"); {RUN}',
        f"const hooks = on(`make ${{process.argv[2]}}`); {RUN}",
        f'const hooks = on(atob("bWFrZQ==")); {RUN}',
        f"const hooks = JSON.parse(text); {RUN}",
        f'const o = {{ a: "b" }}; '
        f"for (;;) {{ const hooks = on(JSON.stringify(o)); {RUN} o.a = x; }}",
        f"const hooks = on(JSON.stringify({{ key: process.env.KEY }})); {RUN}",
        f'const hooks = {{ [process.argv[2]]: on("make")[process.argv[2]].x.y ?? other() }}; {RUN}',
        f"const hooks = new Proxy({{}}, {{ get: () => other }}); {RUN}",
        f"const hooks = await {{ then(give) {{ give(other); }} }}; {RUN}",
        f'let c = "a"; while (more()) {{ const hooks = on(c); {RUN} c = "b"; }}',
        f'let c = "a"; c += "b"; const hooks = on(c); {RUN}',
        f"{EMPTY} change(hooks); {RUN}",
        f'{EMPTY} for (;;) {{ {RUN} hooks.host.onWorktreeReady.push({{ command: "a" }}); }}',
        f'{EMPTY} [].push.call(hooks.host.onWorktreeReady, {{ command: "a" }}); {RUN}',
        f'{EMPTY} const f = hooks.host.onWorktreeReady[name]; f({{ command: "a" }}); {RUN}',
        f"{EMPTY} try {{ throw hooks; }} catch (e) {{ e.host = other; }} {RUN}",
        f'const hooks = {{}}; Object.defineProperty(hooks, "host", other); {RUN}',
        f"const hooks = {{}}; globalThis.kept = hooks; {RUN}",
        f"const hooks = {{ __proto__: other }}; {RUN}",
        "Object.prototype.hooks = other; sc.run(base);",
        "({}).__proto__.hooks = other; sc.run(base);",
        "const o = { ...base }; o[process.argv[2]] = other; sc.run(o);",
        "sc.run({ ...base, ...JSON.parse(text) });",
        "sc.run({ ...base, ...process.env });",
        'import options from "some-package"; sc.run(options);',
        'import options from "some-package"; sc.run({ ...base, ...options });',
        'import { start } from "some-package"; start({ hooks: on("make") });',
        'import options from "../outside.ts"; sc.run(options);',
        "export const go = (options) => sc.run(options);",
        "sc[process.argv[2]](base);",
        "Reflect.apply(sc.run, null, [base]);",
        "Object.values(sc).forEach((f) => f(other));",
        "const copy = { ...sc }; copy[name](other);",
        "keep(await sc.createWorktree({}));",
        "keep(await sc.run(base)).resume('More.', other);",
        "Object.defineProperty(Object.prototype, name, other); sc.run(base);",
        "Object.getPrototypeOf({}).hooks = other; sc.run(base);",
        f"{EMPTY} JSON.stringify(hooks, (key, value) => value.push(other)); {RUN}",
        f"{EMPTY} Reflect.apply(other, null, [hooks]); {RUN}",
        "with (other) { sc.run(base); }",
        "sc.run({ ...base, hooks: ",
    ],
)
def test_a_hook_that_cannot_be_ruled_out_is_never_passed_over(code):
    analysis = analysed(code)

    assert not analysis.is_complete
    assert analysis.to_json()["unresolved"]
    assert analysis.runs_on_host


def test_both_branches_count_and_each_hook_has_its_side_and_line():
    code = """const fast = true;
    await sc.run({ ...base, hooks: {
      host: { onSandboxReady: [{ command: fast ? "a" : "b" }] },
      sandbox: { onSandboxReady: [...(fast ? [] : [{ command: "c" }])] },
      onSandboxReady: [{ command: "old" }],
    } });"""

    hooks = [(hook["side"], hook["command"], hook["line"]) for hook in found(code)["hooks"]]

    assert hooks == [("host", "a", 4), ("host", "b", 4), ("sandbox", "c", 5), ("sandbox", "old", 6)]


def test_code_that_only_looks_like_a_hook_is_none():
    code = """// sc.run({ hooks: on("a") })
    const text = 'sc.run({ hooks: on("b") })';
    const run = (options) => console.log(JSON.stringify(options));
    run({ hooks: on("c") });
    await sc.run(base);"""

    assert not analysed(code).runs_on_host


def test_a_byte_order_mark_and_crlf_change_nothing():
    code = 'import { run } from "@ai-hero/sandcastle";\n'
    code += "run({\nhooks: { onSandboxReady: [{ command: `a\nb` }] } });"

    saved = found("", {"main.ts": "\ufeff" + code.replace("\n", "\r\n")})

    assert saved == found("", {"main.ts": code})
    assert saved["sandboxHooks"] == ["a\nb"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('["a", ...(x ? ["b"] : []), "c"].join(" ")', ["a b c", "a c"]),
        ('["a", x && "b", y ? "" : "c"].filter(Boolean).join(" ")', ["a b c", "a b", "a c", "a"]),
        ('`cd ${JSON.stringify("a b")}`', ['cd "a b"']),
        ("`sleep ${5 * 60 + 1}`", ["sleep 301"]),
        (
            'JSON.stringify({ a: [1, null, "é"], b: { c: true } })',
            ['{"a":[1,null,"é"],"b":{"c":true}}'],
        ),
        ("JSON.stringify({ a: 1.5, b: [] }, null, 2)", ['{\n  "a": 1.5,\n  "b": []\n}']),
        (r'`\n  a\n    b `.replace(/\s*\n\s*/g, " ").trim()', ["a b"]),
        (r'"a-1 a-2".replace(/(A)-(\d)/i, "$2$$$1")', ["1$a a-2"]),
        (r"""`'${"it's".replace(/'/g, "'\\''")}'`""", [r"'it'\''s'"]),
        (r'"a\n".replace(/a$/, "b") + "a\n".replace(/a$/m, "b")', ["a\nb\n"]),
        (r'"ab".replace(/x*?/g, "-")', ["-a-b-"]),
        (r'"a  b\tc".split(/\s+/).join(" ")', ["a b c"]),
    ],
)
def test_every_form_of_a_command_is_worked_out(command, expected):
    result = found(f"const hooks = on({command}); {RUN}")

    assert (result["hostHooks"], result["unresolved"]) == (expected, [])


@pytest.mark.parametrize("change", ["words.push(...more)", "words.reverse()", "keep(words)"])
@pytest.mark.parametrize("order", ["{change}; {use}", "for (;;) {{ {use} {change}; }}"])
def test_a_list_with_optional_words_is_not_trusted_once_it_changes(change, order):
    use = 'await sc.run({ ...base, hooks: on(words.join(" ")) });'
    code = 'const words = ["a", ...(x ? ["b"] : [])];' + order.format(change=change, use=use)

    assert not analysed(code).is_complete


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ('steps.push("b", "no more steps"); steps.unshift("z");', {"z a b no more steps"}),
        ('if (x) { steps.push("b"); steps.push("c"); } steps.push("d");', {"a b c d", "a d"}),
        (
            'if (x) steps.push("b"); else if (y) steps.push("c"); else steps.push("d");',
            {"a b", "a c", "a d"},
        ),
        ('x && steps.push("b");', {"a b", "a"}),
        ('for (const one of ["b", "c"]) steps.push(`-${one}`);', {"a -b -c"}),
        ('for (const one of ["b", "c"]) if (x) steps.push(one);', {"a b c", "a b", "a c", "a"}),
        (
            'for (const one of ["b", "c"]) { steps.push(one); if (x) break; }',
            {"a b c", "a b", "a c", "a"},
        ),
        ('if (x) return steps; steps.push("b");', {"a b", "a"}),
    ],
)
def test_a_command_may_be_pushed_together(steps, expected):
    build = f'function build() {{ const steps = ["a"]; {steps} return steps; }}'

    result = found(f'{build} const hooks = on(build().join(" ")); {RUN}')

    assert (set(result["hostHooks"]), result["unresolved"]) == (expected, [])


@pytest.mark.parametrize(
    "steps",
    [
        'while (x) steps.push("b");',
        'for (const one of many) steps.push("b");',
        'for (const one of new Set(["b", "b"])) steps.push(one);',
        'each(() => steps.push("b"));',
        'try { risky(); steps.push("b"); } catch {}',
        'const alias = steps; alias.push("b");',
        "steps.push(process.env.X);",
        'if (x) steps.push("b");' * 5,
    ],
)
def test_a_push_that_may_run_any_number_of_times_is_not_trusted(steps):
    code = f'const steps = ["a"]; {steps} const hooks = on(steps.join(" ")); {RUN}'

    assert not analysed(code).is_complete


@pytest.mark.parametrize(
    "pattern",
    ["/(a+)+$/", "/(a|aa)*b/", "/" + "a*" * 12 + "b/", r"/(a)\1/", "/a/y", "/(|a)?/", "/(/"],
)
def test_a_regular_expression_that_may_be_slow_or_mean_something_else_is_not_run(pattern):
    code = f'const hooks = on("{"a" * 200}!".replace({pattern}, "b")); {RUN}'

    assert not analysed(code).is_complete


def test_a_hook_is_placed_at_its_command():
    code = 'const hooks = { host: { onSandboxReady: [{\n timeoutMs: 1,\n command: "a" }] } };'

    assert [hook["line"] for hook in found(code + RUN)["hooks"]] == [4]
