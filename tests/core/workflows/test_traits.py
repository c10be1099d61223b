import pytest

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.core.workflows.analysis.analyse import Settings, analyse
from marketplace.core.workflows.summary import summarise
from tests.core.workflows.analysis.programs import found

RUN = 'await sc.run({ agent: sc.codex("m"), sandbox: docker(), promptFile: ".sandcastle/p.md" });'
EXEC = 'import { execFileSync, execSync } from "node:child_process";'
PUSH, OPEN, MERGE, CLOSE = "pushes", "opens-pull-requests", "merges-pull-requests", "closes-issues"


def prompted(prompt, files=None, code=""):
    return found(RUN + code, {"p.md": prompt, **(files or {})})


def hooked(command, files=None):
    return found(f"await sc.run({{ ...base, hooks: on({command!r}) }});", files)


def kinds(analysis):
    return list(dict.fromkeys(effect["kind"] for effect in analysis["effects"]))


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Run `git push -u origin HEAD`.", [PUSH]),
        ("Commit, then push the branch and open a draft PR.", [PUSH, OPEN]),
        ("1. **Merge the pull request** once it is green.", [MERGE]),
        ("```sh\ngit -C app push\nglab mr create \\\n  --fill\n```", [PUSH, OPEN]),
        ("If there are no conflicts, push your changes.", [PUSH]),
        ("Do not forget to push the branch.", [PUSH]),
        ("Do not edit tests. Close the issue.", [CLOSE]),
        ("Do not merge the PR; push your commits instead.", [PUSH]),
        ("For each issue that is done, close it.", [CLOSE]),
        ("Commit the branch to origin.", [PUSH]),
        ("Move the ticket to Done.", [CLOSE]),
        ("Do not edit the tests:\n\n- push the branch as it is", [PUSH]),
        ("## Don't\n\n- guess\n\n## Finish\n\n- `git push`", [PUSH]),
        ("- Never:\n  - guess\n- Run `git push`", [PUSH]),
        ("Never run this: !`git push`", [PUSH]),
        ("Do not push.", []),
        ("Do **NOT** run `gh issue close`, `git push`,\nor `gh pr create`.", []),
        ("Never push the branch, open a PR, or close the issue.", []),
        ("DON’T PUSH THE BRANCH", []),
        ("Commit without running `git push`.", []),
        ("Read only: no edits, no `gh issue close`.", []),
        ("`git push` is forbidden.", []),
        ("## Don't\n\n- Push the branch\n- Run `gh pr merge`", []),
        ("## What not to do\n\n### Git\n\n1. `git push`", []),
        ("You must never run these:\n\n```\ngit push\n```", []),
        ("**Never**\n- close the issue", []),
        ("The host will run `gh pr create` for you.", []),
        ("Push back on vague requests. Add push notifications. Run `git stash push`.", []),
        ("Review each open pull request, and create a PR comment.", []),
        ("Write `Closes #12` in the commit. Merge the branch.", []),
        ("!`ls issues/`\n\nThen close the issue by moving its file.", []),
    ],
)
def test_a_prompt_has_the_effects_that_it_asks_for(prompt, expected):
    assert kinds(prompted(prompt)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("execSync(`git -C ${dir} push origin ${branch}`);", [PUSH]),
        ('const git = (...a) => execFileSync("git", a); git("push");', [PUSH]),
        ('const verb = "pu" + "sh"; execSync(`git ${verb}`);', [PUSH]),
        ('const args = ["pr", "create", "--fill"]; execFileSync("gh", args);', [OPEN]),
        ('execFileSync("gh", ["pr", "merge", n, "--auto"]);', [MERGE]),
        ('gh(["api", "-X", "PATCH", `repos/${r}/issues/${n}`, "-f", "state=closed"]);', [CLOSE]),
        ("await octokit.rest.pulls.create({ head });", [OPEN]),
        ('await octokit.rest.issues.update({ issue_number, state: "closed" });', [CLOSE]),
        ('await fetch(`${api}/repos/${r}/pulls`, { method: "POST" });', [OPEN]),
        ("await fetch(`${api}/repos/${r}/pulls`);", []),
        ('execSync("gh pr list --state closed"); execSync("gh issue list --state closed");', []),
        ('console.log("git push origin main"); // git push', []),
        ('if (bad) throw new Error("gh pr create"); list.push("push");', []),
    ],
)
def test_code_has_the_effects_of_its_commands_and_requests(code, expected):
    analysis = found(EXEC + code)
    assert kinds(analysis) == expected
    assert {effect["by"] for effect in analysis["effects"]} <= {"code"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_effect_is_located_at_its_line(line_end):
    prompt = line_end.join(["\ufeff# Task", "", "Fix it. Commit it, and", "then push the branch."])
    assert prompted(prompt)["effects"] == [
        {"kind": PUSH, "by": "prompt", "file": ".sandcastle/p.md", "line": 4}
    ]


def test_only_files_that_are_used_count():
    files = {"ship.md": "Open a pull request.", "end.sh": "# gh pr merge\ngit push\n"}
    files |= {"README.md": "Close the issue.", "main.test.ts": 'run("git push")'}
    assert kinds(prompted("Fix it.", files)) == []
    named = prompted("Follow @.sandcastle/ship.md and README.md, and run .sandcastle/end.sh", files)
    assert kinds(named) == [PUSH, OPEN]


def test_an_inline_prompt_counts():
    analysis = found('await sc.run({ ...base, prompt: "Fix it. Then open a pull request." });')
    assert [(it["kind"], it["by"], it["line"]) for it in analysis["effects"]] == [
        (OPEN, "prompt", 2)
    ]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("!`gh issue list --label ready`", ["github-issues"]),
        ("!`glab issue list`\n\nSee it with `gh issue view 1`.", ["gitlab-issues"]),
        ("!`tea issues list`", ["gitea-issues"]),
        ("!`bd ready --json`", ["beads"]),
        ("Take the next Linear ticket.", ["linear"]),
        ("!`jira issue list`", ["jira"]),
        ("!`cat docs/tasks/*.md`", ["files"]),
        ("Take the first line of TODO.md.", ["files"]),
        ("<!-- Such as !`gh issue list` -->\nKeep the history linear.", []),
        ("Never run `gh issue list`.", []),
    ],
)
def test_task_sources(prompt, expected):
    assert prompted(prompt)["taskSources"] == expected


def test_a_folder_of_tasks_in_code_is_a_source():
    assert found('readdirSync("docs/tasks");')["taskSources"] == ["files"]


def test_an_example_in_a_comment_is_no_source_even_where_it_would_run():
    analysis = found(RUN, {"p.md": "<!-- !`gh issue list` -->"}, version_range="^0.12.0")
    assert (analysis["usesShellExpansion"], analysis["taskSources"]) == (True, [])


STOCK_IMAGE = "FROM node:22\nRUN apt-get install -y python3 && npm install -g @openai/codex\n"
RUST_IMAGE = STOCK_IMAGE + "RUN curl https://sh.rustup.rs | sh\n"


@pytest.mark.parametrize(
    ("prompt", "image", "stack", "managers"),
    [
        ("Fix it, and go test it.", STOCK_IMAGE, [], []),
        ("Run `npm run test`.", "", ["node"], ["npm"]),
        ("Run `pnpm install` and `npm run test`.", "", ["node"], ["pnpm"]),
        ("Run `uv run pytest`. Never run `npm test`.", "", ["python"], ["uv"]),
        ("Run `go test ./...` and `npm test`.", "", ["node", "go"], ["npm", "go"]),
        ("Follow the RSpec conventions.", "", [], []),
        ("Run `cargo test`.", "RUN curl https://bun.sh/install | bash", ["rust"], ["cargo"]),
        ("Fix it.", "RUN curl https://bun.sh/install | bash", ["node"], ["bun"]),
        ("Fix it.", RUST_IMAGE + "RUN apt-get install golang", [], []),
        ("Run `./gradlew check`.", "", ["jvm"], ["gradle"]),
        ("Fix it.", RUST_IMAGE, ["rust"], ["cargo"]),
        ("Run `Invoke-Pester`.", "RUN apt-get install python3-pip", [], []),
        ("Run `flutter test` and `pytest`.", "", ["python"], []),
        ("Run the tests, such as `npm test` or `cargo test`.", RUST_IMAGE, [], []),
        ("- Node: `npm test`\n- Rust: `cargo test`\n- Python: `pytest`", "", [], []),
    ],
)
def test_the_stack_is_what_is_assumed_not_offered(prompt, image, stack, managers):
    analysis = prompted(prompt, {"Dockerfile": image})
    assert (analysis["stack"], analysis["packageManagers"]) == (stack, managers)


def test_a_hook_that_detects_the_stack_assumes_none():
    command = "if [ -f Cargo.toml ]; then cargo fetch; elif [ -f package.json ]; then npm ci; fi"
    assert hooked(command, {"Dockerfile": RUST_IMAGE})["stack"] == []
    assert hooked("cargo fetch")["evidence"] == [
        {"trait": trait, "value": value, "file": ".sandcastle/main.ts", "line": 1}
        for trait, value in [("stack", "rust"), ("packageManagers", "cargo")]
    ]


@pytest.fixture
def template(node_modules):
    """A template of the installed Sandcastle, filled in as `sandcastle init` would for Beads."""

    def filled(name):
        folder = node_modules / "@ai-hero/sandcastle/dist/templates" / name
        texts = {it.name: it.read_text() for it in folder.iterdir() if it.suffix != ".json"}
        for old, new in {
            "{{LIST_TASKS_COMMAND}}": "bd ready --json",
            "{{VIEW_TASK_COMMAND}}": "bd show <ID>",
            "{{CLOSE_TASK_COMMAND}}": 'bd close <ID> --reason="Completed by Sandcastle"',
            "claudeCode": "codex",
            '("claude-': '("gpt-',
            "docker": "podman",
        }.items():
            texts = {file: text.replace(old, new) for file, text in texts.items()}
        return texts

    return filled


def of_folder(texts):
    files = {f".sandcastle/{name}": File(text.encode()) for name, text in texts.items()}
    return analyse(files, Settings(".sandcastle/main.mts", "^0.13.0")).to_json()


@pytest.mark.parametrize(
    "name",
    [
        *("blank", "simple-loop", "sequential-reviewer"),
        *("parallel-planner", "parallel-planner-with-review"),
    ],
)
def test_each_stock_template_is_recognised_as_unchanged(template, name):
    analysis = of_folder({file: it.replace("\n", "\r\n") for file, it in template(name).items()})
    assert (analysis["basedOn"], analysis["templateChanges"]) == (name, [])
    expected = ([], [], []) if name == "blank" else (["node"], ["beads"], [CLOSE])
    assert (analysis["stack"], analysis["taskSources"], kinds(analysis)) == expected


def test_changes_to_a_template_are_listed_by_file(template):
    texts = template("sequential-reviewer")
    del texts["CODING_STANDARDS.md"]
    texts["review-prompt.md"] = "Mind the licence.\n" + texts["review-prompt.md"]
    texts |= {"notes.md": "Ours.\n", "README.md": "# Demo\n"}
    assert [trait[:2] for trait in summarise({}, of_folder(texts)).traits[-4:]] == [
        ("Began as", "sequential-reviewer"),
        ("Edited", "review-prompt.md (+1)"),
        ("Added", "notes.md"),
        ("Removed", "CODING_STANDARDS.md"),
    ]


def test_a_workflow_of_its_own_has_no_template():
    analysis = prompted("Fix it.")
    assert (analysis["basedOn"], analysis["templateChanges"]) == (None, [])


def test_prompt_text_past_the_limit_is_listed_as_not_followed():
    analysis = prompted("Read big.md, then push.", {"big.md": " " * limits.ANALYSED_SOURCE_BYTES})
    assert [it["file"] for it in analysis["unresolved"]] == [".sandcastle/big.md"]
    assert kinds(analysis) == [PUSH]
