"""The steps of an inferred diagram that no agent does."""

import random

import pytest

from marketplace.core.workflows.checks.diagram import compare_diagram
from tests.core.workflows.analysis.programs import analysed, found

HELPERS = (
    'import { execSync as sh } from "node:child_process"; '
    "const go = (name, more) => sc.run({ ...base, name, ...more }); "
)


def arrows(code, files=None):
    edges = found(HELPERS + code, files)["topology"]["edges"]
    return {e["from"] + ("~" if e.get("loop") else ">") + e["to"] for e in edges}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            'sh("gh issue list"); await go("a"); sh("go test ./..."); sh("git push"); '
            'sh("gh pr create")',
            "read-issues>a a>run-tests run-tests>push push>open-pr",
        ),
        (
            'sh("uv sync"); for (;;) { sh("gh issue list"); await go("a"); sh("bd close 1") }',
            "install>read-issues read-issues>a a>close-issues close-issues~read-issues",
        ),
        ('while (x) { await go("a"); await go("b") } sh("git push")', "a>b b~a b>push"),
        ('if (x) await go("a"); else await go("b"); sh("git push")', "a>push b>push"),
        ('await go("a"); await go("b"); await go("a"); sh("git push")', "a>b b~a b>push"),
        ('sh("git push"); await go("a"); sh("npm install -g x"); sh("git status")', ""),
        ('await go("a"); function unused() { sh("git push") }', ""),
        ('await go("push"); sh("git push")', "push>push_step"),
    ],
)
def test_commands_are_drawn_where_the_code_runs_them(code, expected):
    assert arrows(code) == set(expected.split())


def test_what_a_prompt_asks_for_is_drawn_beside_its_agent_and_leads_to_its_line():
    prompt = "!`gh issue list`\n\nRun `cargo test`.\n\nDo not push.\n\nClose the issue.\n"
    code = 'await go("a", { prompt: undefined, promptFile: ".sandcastle/a.md" }); await go("b");'

    nodes = found(HELPERS + code, {"a.md": prompt})["topology"]["nodes"]

    assert [(it["label"], it["file"].rpartition("/")[2], it["line"]) for it in nodes] == [
        ("Read issues", "a.md", 1),
        ("A", "main.ts", 2),
        ("cargo test", "a.md", 3),
        ("Close issues", "a.md", 7),
        ("B", "main.ts", 2),
    ]


def test_a_large_diagram_gets_only_the_most_telling_steps():
    agents = "".join(f'await go("a{number}");' for number in range(8))
    code = f'sh("npm ci"); sh("gh issue list"); {agents} sh("npm test"); sh("gh pr create");'

    nodes = found(HELPERS + code)["topology"]["nodes"]

    assert [node["id"] for node in nodes if not node["role"]] == ["read-issues", "open-pr"]


COMMANDS = ("npm ci", "gh issue list", "npm test", "git push", "gh pr create", "gh issue close 1")


def statements(rng, depth=0):
    def one():
        if depth < 2 and rng.random() < 0.3:
            shape = rng.choice(["while (x) { @ }", "if (x) { @ } else { @ }", "if (x) { @ }"])
            first, *rest = shape.split("@")
            return first + "".join(statements(rng, depth + 1) + piece for piece in rest)
        return rng.choice([f'await go("{rng.choice("abcd")}");', f'sh("{rng.choice(COMMANDS)}");'])

    return " ".join(one() for _ in range(rng.randint(1, 4)))


def test_steps_never_change_the_order_of_the_agents():
    rng, with_steps = random.Random(1), 0
    for _ in range(150):
        code = statements(rng) + 'await go("e");' + statements(rng)
        analysis = analysed(HELPERS + code)
        plain, full = {"topology": analysis.topology}, analysis.to_json()
        with_steps += bool(analysis.steps)
        for drawn, coded in ((full, plain), (plain, full), (full, full)):
            assert compare_diagram(drawn, coded).verdict == "agrees", code
    assert with_steps > 75
