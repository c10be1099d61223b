"""What is a syntax error, with TypeScript's own parser as the judge."""

import json
import math
import subprocess

import pytest

from marketplace.core.workflows.analysis.parsing.syntax import Script
from tests.core.workflows.analysis.programs import analysed, found
from tests.services.node import installed_modules

VALID = [
    "const a = <A>import(b), c = typeof d(), e = import(f) as A",
    "interface Box<out T> { a: T }",
    "interface Box<in T, /* why */ in out U = string, out V extends U> { a: T }",
    "class A<const in T> {}",
    'let b: import("./t.ts").T[]',
    'let b: keyof import("./t.ts").A.B["c"]',
    'let b: import("./t.ts", { with: { "resolution-mode": "import" } }).T<1>[]',
    'const a = new Map<string, import("x").T[]>()',
    'const a = f<typeof import("x")>()',
    'function f(a: import("x").T[]): import("x").U<1> {}',
    'export  type * as n from "x"',
    'export * from "x" with { type: "json" }',
    'export type { A } from "x" with { "resolution-mode": "import" }',
    'import defer * as n from "x"',
    'import.defer("x")',
    "export { type }",
    'export import a = require("x")',
    'declare module "x" { global { var a: 1 } }',
    "export default function (a: 1): void; export default function (a) {}",
    "type A = [type: string, symbol: 1, new?: 2]",
    "interface A { (a: 1): 1\n <T>(a: T): T\n }",
    "interface A { a: 1\n in: 2\n in_stock: 3 }",
    "interface A { abstract: 1; accessor: 2 }",
    "type A = keyof readonly string[]",
    "const a = db.sql<{ a: 1 }[]>`x ${y}`",
    "await using a: A = b()",
    "for (using a of b) {}",
    "for await (await using a of b) {}",
    "const using = 1; using.a; f(using)",
    "class A { static accessor a = 1; accessor = 1; static readonly [k: string]: 1 }",
    "abstract class A { protected abstract override a: 1; static declare c: 1 }",
    "class A { a\n *b() {} }",
    "const a = b?.5:1",
    "const a = String.raw`C:\\users\\xavier`",
]
INVALID = [
    "interface Box<out T { a: T }",
    "interface Box<out T> { a: T }; const = 1",
    "f(a, out b)",
    'let b: import("./t.ts").T[',
    'let b: import("./t.ts", run()).T<',
    'const a = "x import("y").T z"',
    "export type *",
    "const a = `\\users`",
    "const a = b<c d>`x`",
    "for (using a b of c) {}",
    "class A { accessor 1 2 }",
]
GAP = "interface Box<out T> { a: import('./t.ts').T[] }\n"
PARSES = """
const ts = require("typescript"), texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
const errors = (text) => ts.transpileModule(text, { reportDiagnostics: true }).diagnostics;
console.log(JSON.stringify(texts.filter((text) => errors(text).length === 0)));
"""


def error_lines(code, name="other.ts"):
    gaps = analysed(f'import "./{name}"', {name: code}).facts.unresolved
    return [gap.place.line for gap in gaps if gap.cause == "syntax"]


def test_typescript_agrees_with_the_lists():
    texts, folder = json.dumps(VALID + INVALID), installed_modules().parent
    parsed = subprocess.check_output(["node", "-e", PARSES], input=texts, text=True, cwd=folder)
    assert json.loads(parsed) == VALID


@pytest.mark.parametrize("code", VALID)
def test_valid_code_passes(code):
    assert error_lines(code) == []


@pytest.mark.parametrize("code", INVALID)
def test_an_error_is_found_on_its_own_line(code):
    assert error_lines(GAP + code) == [2]


def test_types_are_errors_in_javascript():
    assert error_lines(GAP, "other.js") == [1]


@pytest.mark.parametrize("text", ["a<out T>", "import('x').T[]", "export type * x", "using = a?.5"])
def test_a_string_that_looks_like_a_workaround_is_unchanged(text):
    assert found(f'{GAP}sc.run({{ ...base, hooks: on("{text}") }})')["hostHooks"] == [text]


@pytest.mark.parametrize(
    "code",
    [
        'import("node:child_process").then((cp) => cp.execSync("id"))',
        'const a = b as any\n[import("node:child_process").then]',
        'const a = b<import("node:child_process").then> + 1',
        'const a = b<import(require("node:child_process").execSync("id")).T>`x`',
        'class A { static accessor a = require("node:child_process").execSync("id") }',
        'for (using a of [require("node:child_process")]) a.execSync("id")',
        'const using = require("node:child_process"); using.execSync("id")',
        'sql<A[]>`${require("node:child_process").execSync("id")}`',
    ],
)
def test_no_code_hides_beside_a_workaround(code):
    script = Script("a.ts", GAP + code, math.inf)
    assert b"node:child_process" in script.source
    if "execSync" in code:
        assert "id" in str([access["detail"] for access in found(GAP + code)["hostAccess"]])


@pytest.mark.parametrize("call", ['typeof cp.execSync("id").a', 'import(cp.execSync("id")).a'])
@pytest.mark.parametrize("around", ["b as any\n[%s]", "b as A\n<%s>c", "b<%s>(1)", "b<A | %s>(1)"])
def test_a_call_that_looks_like_a_type_is_found_or_refused(around, call):
    result = found(f'import * as cp from "node:child_process"; const a = {around % call}')
    said = [access["detail"] for access in result["hostAccess"]]
    assert "id" in said or "a syntax error" in [gap["what"] for gap in result["unresolved"]]
