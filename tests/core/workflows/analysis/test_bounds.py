"""No input crashes or hangs the analysis, and none makes its result large."""

import itertools
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marketplace.core.base import limits
from marketplace.core.workflows.analysis.parsing import program, syntax, workarounds
from tests.core.workflows.analysis.programs import IMPORTS, analysed, found

RUN = "sc.run({ ...base, hooks: on(c) });"


def doubling(first, step, count=60):
    steps = "".join(f"const c{n + 1} = {step.replace('#', f'c{n}')};" for n in range(count))
    return f"const c0 = {first}; {steps} const c = c{count};"


@pytest.mark.parametrize(
    "code",
    [
        "const c = " + "(" * 5000 + '"a"' + ")" * 5000 + ";",
        "const c = " + "[" * 5000 + "]" * 5000 + ";",
        "{" * 5000 + "}" * 5000,
        "a b }{ `${ <" * 20_000,
        "const c = c + c;",
        "const d = c, c = d;",
        "function f() { return f() + f(); } const c = f();",
        "const f = (g) => g(() => f(g)); const c = f((h) => h());",
        'import { c } from "./main"; export { c };',
        "class A extends A {} const c = new A().x;",
        doubling('"ab"', "# + #"),
        doubling('["ab"]', "[...#, ...#]"),
        doubling('"a"', '(x ? # + "a" : # + "b")'),
        doubling("() => ({})", "(o) => [#({}), #({})]") + "c();",
    ],
    ids=lambda code: code[:30],
)
def test_code_past_the_bounds_is_refused_and_not_passed(code):
    analysis = analysed(code + RUN)

    assert not analysis.is_complete
    assert len(json.dumps(analysis.to_json())) < limits.MIB


def test_long_plain_code_is_followed_to_its_end():
    pieces = " + ".join(['"a"'] * 2000)
    filler = "".join(f"function f{n}(x) {{ console.log(x); }} f{n}({n});\n" for n in range(1000))

    result = found(f"{filler} const c = {pieces}; {RUN}")

    assert (result["hostHooks"], result["unresolved"]) == (["a" * 2000], [])


def test_megabytes_of_flat_helpers_are_followed_to_their_end():
    table = ", ".join(f'k{n}: "v"' for n in range(60))
    helper = f"/** {'Looks a key up. ' * 6}*/\nexport function h#(key) {{ return table[key]; }}\n"
    module = f"const table = {{ {table} }};"
    module += "".join(helper.replace("#", str(n)) for n in range(4500))
    last = 'export function last() { sc.run({ ...base, hooks: on("make") }); }'
    files = {f"lib{n}.ts": module for n in range(4)} | {"z.ts": IMPORTS + last}
    assert sum(map(len, files.values())) > 2.4 * limits.MIB

    result = found("", files)

    assert (result["hostHooks"], result["unresolved"]) == (["make"], [])


@pytest.mark.parametrize(
    ("shared", "body"),
    [
        ("const names = [];", 'names.push("n#"); return names.join(x);'),
        ("const seen = new Map();", 'seen.set("k#", x); return seen.get(x);'),
        ("const cache = {};", "cache.k# = x; cache[x] = x; return cache[x];"),
    ],
)
def test_many_helpers_may_share_a_large_collection(shared, body):
    helper = f"export function h#(x) {{ {body} }}\n"
    helpers = "".join(helper.replace("#", str(n)) for n in range(1200))

    result = found(f'{shared} {helpers} const c = "make"; {RUN}')

    assert (result["hostHooks"], result["unresolved"]) == (["make"], [])


def chain(last):
    calls = "".join(f"function h{n + 1}(c) {{ return h{n}(c); }}" for n in range(150))
    return f'function h0(c) {{ {last} }} {calls} h150("make");'


def test_a_long_chain_of_calls_is_followed_to_its_end():
    result = found(chain('sc.run({ ...base, hooks: on("lint") });'))

    assert (result["hostHooks"], result["unresolved"]) == (["lint"], [])


def test_a_long_chain_of_calls_hides_no_hook():
    assert not analysed(chain(RUN)).is_complete


def linked(link, last, count):
    files = {f"m{n}.ts": link.replace("#", str(n + 1)) for n in range(count)}
    return files | {f"m{count}.ts": IMPORTS + last}


@pytest.mark.parametrize(
    ("link", "count"),
    [
        ('import { c as next } from "./m#"; export const c = next;', 900),
        ('export { c } from "./m#";', 90),
        ('export * from "./m#";', 90),
    ],
)
def test_a_long_chain_of_imports_is_followed_to_its_end(link, count):
    result = found(
        f'import {{ c }} from "./m0"; {RUN}', linked(link, 'export const c = "a"', count)
    )

    assert (result["hostHooks"], result["unresolved"]) == (["a"], [])


def test_a_pause_at_any_moment_of_parsing_changes_nothing(monkeypatch):
    def found_with_pause_before(reading):
        readings = itertools.count()
        for module in (program, syntax, workarounds):
            monkeypatch.setattr(module, "thread_time", lambda: 60 * (next(readings) >= reading))
        files = linked('export * from "./m#";', 'export const c = typeof x ? "a" : "a"', 2)
        return found(f'import {{ c }} from "./m0"; {RUN}', files), next(readings)

    expected, readings = found_with_pause_before(math.inf)

    assert (expected["hostHooks"], expected["unresolved"]) == (["a"], [])
    assert readings > 10
    for reading in range(readings):
        assert found_with_pause_before(reading)[0] == expected, reading


@pytest.mark.parametrize("load", ["require", "await import"])
def test_a_long_chain_of_require_calls_is_followed_and_hides_no_hook(load):
    link, start = f'exports.go = ({load}("./m#")).go;', f'({load}("./m0")).go("make");'
    fixed = linked(link, f'const c = "lint"; export const go = () => {{ {RUN} }};', 200)
    given = linked(link, f"export const go = (c) => {{ {RUN} }};", 200)

    result = found(start, fixed)

    assert (result["hostHooks"], result["unresolved"]) == (["lint"], [])
    assert not analysed(start, given).is_complete


@pytest.mark.parametrize("piece", ["a<T,", "a<T|", "a<b<c>,", 'a<">",', "a<{b:c;},", "a</*>*/"])
def test_angles_that_would_stall_the_parser_are_refused_by_name(piece):
    result = found("", {"a.ts": "let a;\n" + piece * 100_000})

    assert result["unresolved"] == [
        {"what": "more than 500 `<` that no `>` closes", "file": ".sandcastle/a.ts", "line": 2}
    ]


@pytest.mark.parametrize("line", ["f(a < b)", "c = a < b", "a < b ||", "let d: A<B<C>>", "// <"])
def test_many_comparisons_are_not_taken_for_open_angles(line):
    assert found("", {"a.ts": "let c;\n" + f"{line}\n" * 600 + "c"})["unresolved"] == []


WALK = """
import { execSync } from "node:child_process";
function walk(node) { execSync(node.command); for (const child of node.children) walk(child); }
"""


def test_a_recursion_that_branches_leaves_fuel_for_the_code_after_it():
    calls = "".join(f"search({{ at, step: {n} }});" for n in range(30))
    code = f"""
        function search(at) {{ {calls} }}
        function step(name) {{ sc.run({{ ...base, name }}); }}
        function stage(name) {{ step(name); }}
        search({{}}); stage("plan"); stage("review");
    """

    assert [agent["role"] for agent in found(code)["agents"]] == ["plan", "review"]


def test_a_recursion_is_followed_while_it_finds_more():
    def tree(command, children=""):
        return f'{{ command: "{command}", children: [{children}] }},'

    deep = tree("a", tree("b", tree("c", tree("d", tree("e")))))
    walks = "".join(f"walk({tree('a', tree(f'leaf{n}'))});" for n in range(5))

    result = found(f"{WALK} walk({deep}); {walks}")

    assert {f"leaf{n}" for n in range(5)} <= {access["detail"] for access in result["hostAccess"]}


def test_a_long_list_is_cut_without_losing_a_kind():
    code = "".join(f'fetch("{n}");\n' for n in range(2000)) + 'Bun.spawn(["git"]);'

    result = found(code)

    assert len(result["hostAccess"]) == limits.ANALYSIS_ENTRIES
    assert result["hostAccess"][-1]["detail"] == "git"
    assert result["unresolved"]


def test_a_file_past_the_limit_is_not_passed():
    assert not analysed("", {"big.js": " " * (limits.ANALYSED_SOURCE_BYTES + 1)}).is_complete


TOKENS = """sc.run( sc base on( docker( hooks: host: a b ( ) { } [ ] , ; : . ... = => ? + `${ `
"a" 1 const class extends function return import export from "./main" * default new this super
for of if await Object.assign( .map( .push( .join( get enum namespace""".split()  # noqa: SIM905


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TOKENS), max_size=40).map(" ".join) | st.text(max_size=40))
def test_any_text_gives_a_result(code):
    assert json.loads(json.dumps(found(code)))["entrypoint"] == ".sandcastle/main.ts"


DISGUISES = [
    "((x) => x)(#)",
    "[#][0]",
    "({ k: # }).k",
    "(other ? # : undefined)",
    "({ ...# })",
    "(await Promise.all([#]))[0]",
    "new (class { k = #; })().k",
    "other(#)",
    "Object.values({ k: # })[0]",
    "[#].find(Boolean)",
    "[...(function* (x) { yield x; })(#)][0]",
    "JSON.parse(JSON.stringify(#))",
]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(DISGUISES), max_size=5))
def test_no_disguise_hides_a_hook(disguises):
    hooks = 'on("make")'
    for disguise in disguises:
        hooks = disguise.replace("#", hooks)

    analysis = analysed(f"sc.run({{ ...base, hooks: {hooks} }});")

    assert analysis.commands("host") == ["make"] or not analysis.is_complete
