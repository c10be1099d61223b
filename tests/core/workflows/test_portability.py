"""Warnings of what ties a workflow to its author's machine."""

import pytest

from marketplace.core.workflows.analysis.analyse import Settings, analyse
from marketplace.core.workflows.checks.portability import check_portability
from tests.core.workflows.analysis.programs import files_of

RUN = '\nawait sc.run({ ...base, prompt: undefined, promptFile: ".sandcastle/a.md" });'


def warnings(code="", prompt="", others=None):
    files = files_of(code + RUN, {"a.md": f"# Task\n\n{prompt}", **(others or {})})
    analysis = analyse(files, Settings(".sandcastle/main.ts", "^0.13.0"))
    return [(it.code, it.place) for it in check_portability(analysis, files)]


@pytest.mark.parametrize(
    "path",
    ["/Users/ana/notes", "/home/ana", r"C:\\Users\\ana\\x", "/mnt/c/Users/ana", "file:///home/ana"],
)
def test_a_home_path_is_reported_in_code_and_prompts(path):
    assert warnings(f'const at = "{path}";', f"Look in {path}.") == [
        ("home-path", ".sandcastle/a.md:3"),
        ("home-path", ".sandcastle/main.ts:2"),
    ]


@pytest.mark.parametrize(
    "code",
    [
        'const at = "/home/agent/.codex", mine = "~/notes";',
        'const at = "https://example.com/home/ana", page = "src/home/index.ts";',
        'const mount = { hostPath: "~/x", sandboxPath: "/home/ana/x" };',
        'const at = "/home/builder/.cache";',
        "// Mine is in /Users/ana.",
    ],
)
def test_other_paths_are_not(code):
    assert warnings(code, others={"Dockerfile": "FROM node\nRUN useradd -m builder"}) == []


@pytest.mark.parametrize(
    ("prompt", "is_reported"),
    [
        ("Follow @.sandcastle/STYLE.md", True),
        ("Read `docs/conventions.md` first.", True),
        ("Use ~/.claude/skills/tdd/SKILL.md.", True),
        ("!`cat .sandcastle/tasks.json`", True),
        ("Run `bash scripts/check.sh`.", True),
        ("Follow @.sandcastle/RULES.md and read RULES.md.", False),
        ("Read `CONTEXT.md` if it exists.", False),
        ("Read AGENTS.md and package.json.", False),
        ("Write your plan to plan.md.\n\nRead plan.md again.", False),
        ("Do not read notes.md.", False),
        ("<!-- See docs/old.md -->", False),
    ],
)
def test_a_prompt_that_needs_a_file_which_is_not_shipped(prompt, is_reported):
    expected = [("unshipped-file", ".sandcastle/a.md:3")] if is_reported else []
    assert warnings(prompt=prompt, others={"RULES.md": ""}) == expected
