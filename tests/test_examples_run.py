"""Every example runs to its end on the real Sandcastle, and does what its diagram shows."""

import json
import os
import re
import select
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from itertools import pairwise

import pytest
from django.core.management import call_command

from marketplace.resources import EXAMPLES
from tests.install.workflows.folder import Folder
from tests.services.machine import BIN, Machine
from tests.services.sandmarket import SANDMARKET
from tests.services.server import PATIENCE

WORKFLOWS = EXAMPLES / "workflows"
COMMANDS = {"claude-code": "claude", "cursor": "agent"}  # where it is not the provider's name

# What the agents do. The project's tests fail while it has a file named "broken".
COMMIT = "touch work-$$ && git add --all && git commit --quiet --message Work"
BREAK, MEND = f"touch broken && {COMMIT}", f"rm -f broken && {COMMIT}"
MERGE = "grep ^fixes/ | xargs -n 1 git merge --quiet --no-ff --no-edit"
PICK_FIRST = 'echo "<winner>$(grep -m 1 ^best-of-three/)</winner>"'
TESTS = "[ ! -e broken ]"
# The second run of the suite fails, and so does the first of the stress test.
FLAKY_TESTS = "echo >>~/runs; wc -l <~/runs | grep -qvx -e 2 -e 11"


def says(tag, content):
    text = content if isinstance(content, str) else json.dumps(content)
    return f"echo {shlex.quote(f'<{tag}>{text}</{tag}>')}"


TALK = "echo Here is what I found."
REVISE, APPROVE = says("verdict", "revise"), says("verdict", "approve")


@dataclass
class Run:
    arguments: list[str]
    agents: dict[str, list[str]]  # for each role: its prompt's name, then what it does each turn
    prints: str
    gh: list[str] = field(default_factory=list)
    typed: list[str] = field(default_factory=list)  # on a terminal
    env: dict[str, str] = field(default_factory=dict)
    tests: str = TESTS


def triage(kind, role, prompt, typed, *gh):
    agents = {"classifier": ["classify", says("kind", kind)], role: [prompt, TALK]}
    return Run(["7"], agents, "Here is what I found.", ["issue view", *gh], typed)


REVIEW_LOOP = Run(
    ["Reject expired invitations"],
    {"implementer": ["implement", BREAK, MEND], "reviewer": ["review", REVISE, APPROVE]},
    "Approved. Merge it with: git merge review-loop/",
)
RUNS = {
    "best-of-three": [
        Run(
            ["Stream the export"],
            {
                "claude-entrant": ["attempt", BREAK],
                "codex-entrant": ["attempt", COMMIT],
                "cursor-entrant": ["attempt", TALK],
                "judge": ["judge", PICK_FIRST],
            },
            "Codex wins. Merge it with: git merge best-of-three/",
        )
    ],
    "ci-doctor": [
        Run(
            [],
            {
                "diagnostician": ["diagnose", says("cause", "repository")],
                "repairer": ["repair", COMMIT],
            },
            "A repair is on ci-doctor/42-",
            gh=["run view"],
            env={"CI_RUN_ID": "42"},
        )
    ],
    "coverage-climber": [
        Run(["85"], {"tester": ["climb", COMMIT, says("coverage", "reached")]}, "at least 85%")
    ],
    "dependency-upgrader": [
        Run(
            ["express", "5"],
            {"researcher": ["research", TALK], "migrator": ["migrate", COMMIT]},
            "builds and passes its tests",
        )
    ],
    "docs-translator": [
        Run(
            ["de", "ja"],
            {
                "terminologist": ["terms", says("terms", "None")],
                "translator": ["translate", COMMIT],
                "proofreader": ["proofread", TALK],
            },
            "ja: see translate/",
        )
    ],
    "flaky-test-hunter": [
        Run(
            [],
            {
                "detective": ["detect", says("suspects", [{"target": "q", "theory": "A race"}])],
                "fixer": ["fix", COMMIT],
            },
            "q passed 30 times in a row",
            tests=FLAKY_TESTS,
        )
    ],
    "issue-triage": [
        triage("bug", "reproducer", "reproduce", ["y"], "issue comment", "issue edit"),
        triage("question", "answerer", "answer", ["n"]),
        triage("feature", "scoper", "scope", []),
    ],
    "parallel-issue-fixer": [
        Run(
            [],
            {
                "planner": ["plan", says("plan", [{"number": n, "approach": ""} for n in (1, 2)])],
                "fixer": ["fix", COMMIT],
                "integrator": ["integrate", MERGE],
            },
            "/all is ready to review",
            gh=["issue list", "issue view", "issue view"],
        )
    ],
    "release-notes": [
        Run(["main", "1.5.0"], {"writer": ["write", COMMIT]}, "git show release-notes/1.5.0")
    ],
    "review-loop": [REVIEW_LOOP],
    "security-audit": [
        Run(
            [],
            {
                "mapper": ["map", says("areas", [{"title": t, "brief": ""} for t in "AB"])],
                "auditor": ["audit", TALK],
                "sceptic": ["challenge", "echo Nothing was demonstrated."],
            },
            "Nothing was demonstrated.",
        )
    ],
    "spec-to-pr": [
        Run(
            ["spec.md"],
            {
                "analyst": ["analyse", TALK],
                "architect": ["design", TALK],
                "test-writer": ["write-tests", BREAK],
                "builder": ["build", COMMIT, MEND],
                "reviewer": ["review", REVISE, APPROVE],
                "documenter": ["document", COMMIT],
            },
            "[new branch]",
            gh=["auth status", "pr create"],
            typed=["Make it smaller", "yes"],
        )
    ],
}


def manifest_of(slug):
    return json.loads((WORKFLOWS / slug / "workflow.json").read_bytes())


def cue_of(slug, prompt):
    """The longest piece of a prompt that reaches the agent as written."""
    [path] = (WORKFLOWS / slug).rglob(f"{prompt}.md")
    return max(re.split(r"\{\{.*?\}\}|!`.*|\n", path.read_text("utf-8")), key=len)


def with_quick_tsx(node_modules, folder):
    """The same packages, with esbuild and Node in the place of tsx.

    Tsx rewrites Sandcastle's megabyte of code at each start, which takes longer than a run.
    """
    modules = folder / "node_modules"
    (modules / ".bin").mkdir(parents=True)
    for path in (*node_modules.glob("[!.]*"), node_modules / ".bin/sandcastle"):
        (modules / path.relative_to(node_modules)).symlink_to(path)
    shutil.copy(BIN / "tsx", modules / ".bin")
    return modules


def started(machine):
    return [call for call in machine.calls("docker", "podman") if call[1] == "run"]


class Project:
    """A git repository with a remote, and with Sandcastle installed."""

    def __init__(self, folder, node_modules, files):
        self.root, self.machine = folder / "project", Machine(folder / "machine")
        self.root.mkdir()
        (self.root / "node_modules").symlink_to(node_modules)
        for name, text in {".gitignore": "node_modules\n", **files}.items():
            (self.root / name).write_text(text)
        git = [
            "git init --quiet --bare ../origin && git init --quiet --initial-branch main",
            "git remote add origin ../origin && git add . && git commit --quiet --message Start",
        ]
        self.call("sh", "-c", " && ".join(git))

    def call(self, *command, typed=(), env=None):
        """With lines to type it has a terminal, and gets each line once it has asked for it."""
        keyboard, terminal = os.openpty()
        answers, printed = iter(typed), b""
        with subprocess.Popen(
            command,
            cwd=self.root,
            env=self.machine.env | (env or {}),
            stdin=terminal if typed else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            output = process.stdout.fileno()
            while select.select([output], [], [], PATIENCE)[0] and (more := os.read(output, 4096)):
                printed += more
                if typed and printed.endswith((b"[y/N] ", b"\n> ")):
                    os.write(keyboard, f"{next(answers, '')}\n".encode())
            try:
                process.wait(5)
            finally:
                process.terminate()
                os.close(keyboard)
                os.close(terminal)
                print(printed.decode())  # shown if the test fails
        assert process.returncode == 0
        return printed.decode()

    def add(self, registry, slug):
        Folder(self.root).run("add", f"{registry}/w/examples/{slug}", "--yes")

    def run(self, slug, run):
        """Returns the calls that it made. Claude gets only a subscription token."""
        manifest, machine = manifest_of(slug), self.machine
        commands = {
            a["role"]: COMMANDS.get(a["provider"], a["provider"]) for a in manifest["agents"]
        }
        machine.reply(
            [
                (role, commands[role], cue_of(slug, prompt), turns)
                for role, (prompt, *turns) in run.agents.items()
            ]
        )
        for program in ("npm", "python3"):
            machine.script(program, f'case "$*" in *test*) {run.tests} ;; esac')
        machine.forget_calls()
        keys = {v["name"]: "stand-in" for v in manifest["env"] if v["required"]}
        env = keys | {"CLAUDE_CODE_OAUTH_TOKEN": "stand-in"} | run.env

        command = [SANDMARKET, "run", slug, "--yes", "--", *run.arguments]
        printed = self.call(*command, typed=run.typed, env=env)

        assert run.prints in printed
        [image] = {call[-2 if call[0] == "podman" else -1] for call in started(machine)}
        [recipe] = (WORKFLOWS / slug).glob(".sandcastle/*file")
        assert machine.recipe_of(manifest["sandboxProviders"][0], image) == recipe.read_text()
        assert [" ".join(call[1:3]) for call in machine.calls("gh")] == run.gh
        return machine.calls()


def links_of(topology):
    """For each two agents with no other between them: whether tests must run on the way."""
    nodes = {node["id"]: node for node in topology["nodes"]}
    links = {}

    def follow(role, path):
        for target in (edge["to"] for edge in topology["edges"] if edge["from"] == path[-1]):
            if later := nodes[target]["role"]:
                is_tested = any(nodes[step].get("kind") == "test" for step in path)
                links[role, later] = links.get((role, later), True) and is_tested
            elif target not in path:
                follow(role, [*path, target])

    for node in nodes.values():
        if node["role"]:
            follow(node["role"], [node["id"]])
    return links


def steps_of(calls, roles):
    """Each agent's role in order, and "test" for each run of the tests or of an audit."""
    for program, *arguments in calls:
        if arguments[0] in roles:
            yield arguments[0]
        elif program in ("npm", "python3") and {"test", "pytest", "audit"} & set(arguments):
            yield "test"


def assert_follows_diagram(slug, runs):
    """The runs take every link of the diagram and no other, with the agents of the manifest."""
    manifest = manifest_of(slug)
    models = {agent["role"]: agent["model"] for agent in manifest["agents"]}
    nodes, links = manifest["topology"]["nodes"], links_of(manifest["topology"])
    fanned_out = {node["role"] for node in nodes if node.get("fanOut") and node["role"]}
    # Agents that run at once may start in any order: a fan-out, or several with none before them.
    first = models.keys() - {later for _, later in links}
    together = fanned_out | (first if len(first) > 1 else set())
    taken = set()
    for calls in runs:
        steps = list(steps_of(calls, models))
        agents = [(index, role) for index, role in enumerate(steps) if role != "test"]
        for (start, role), (end, later) in pairwise(agents):
            if not {role, later} <= together:
                assert (role, later) in links, steps
                assert "test" in steps[start:end] or not links[role, later], steps
            earlier = steps[:end] if role in together else [role]
            taken |= {(other, later) for other in earlier} & links.keys()
        for role in fanned_out:
            assert len({call[3] for call in calls if call[1] == role}) > 1, "in one sandbox"
    assert taken == links.keys()
    called = {tuple(call[1:3]) for calls in runs for call in calls if call[1] in models}
    assert called == set(models.items())


def test_all_run_in_one_node_project_and_one_in_a_python_project(
    live_server, node_modules, tmp_path, monkeypatch, subtests
):
    """One test, so that they share a project. The Python project has the real tsx."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    call_command("import_packages", *WORKFLOWS.iterdir(), author="examples")
    registry = live_server.url
    tested = json.dumps({"scripts": {"test": "node --test"}})
    files = {"package.json": tested, "package-lock.json": "{}", "spec.md": "# Saved searches\n"}
    node = Project(tmp_path / "node", with_quick_tsx(node_modules, tmp_path / "quick"), files)
    files = {"pyproject.toml": '[project]\nname = "shop"\n', "package.json": "{}"}
    python = Project(tmp_path / "python", node_modules, files)

    for folder in sorted(WORKFLOWS.iterdir()):
        node.add(registry, folder.name)
    python.add(registry, "review-loop")

    for folder in sorted(WORKFLOWS.iterdir()):
        with subtests.test(slug := folder.name):
            assert_follows_diagram(slug, [node.run(slug, run) for run in RUNS[slug]])
    calls = python.run("review-loop", REVIEW_LOOP)
    assert_follows_diagram("review-loop", [calls])
    tools = [" ".join(call) for call in calls if call[0] in ("npm", "pip", "python3")]
    assert tools == ["pip install -e .[dev,test]", *["python3 -m pytest"] * 4]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (["Cargo.toml"], ["cargo fetch", "cargo test"]),
        (["go.mod"], ["go mod", "go test"]),
        (["pyproject.toml", "uv.lock"], ["uv sync", "python3 -m"]),
        (["requirements.txt"], ["pip install", "python3 -m"]),
        (["pnpm-lock.yaml"], ["pnpm install", "npm test"]),
        (["yarn.lock"], ["yarn install", "npm test"]),
    ],
)
def test_each_stack_is_installed_and_tested_with_its_own_tools(files, commands, tmp_path):
    machine = Machine(tmp_path / "machine")
    for name in files:
        (tmp_path / name).touch()
    (tmp_path / "package.json").write_text('{"scripts": {"test": "node --test"}}')
    env = machine.env | {"PATH": f"{machine.folder / 'sandbox'}{os.pathsep}{os.defpath}"}
    paths = sorted(WORKFLOWS.glob("*/.sandcastle/stack.mts"))
    assert len(paths) == 8

    for path in paths:
        machine.forget_calls()
        scripts = re.findall(r"const (?:INSTALL|TEST) = `(.*?)`", path.read_text(), re.S)
        for script in scripts:
            subprocess.run(
                script.replace("\\$", "$"), shell=True, cwd=tmp_path, env=env, check=True
            )

        assert scripts
        called = [" ".join(call[:2]) for call in machine.calls() if "lint" not in call]
        assert called == commands[: len(scripts)], path
