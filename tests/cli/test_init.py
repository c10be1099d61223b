"""`sandmarket init`, and `inspect` beside it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from marketplace.cli import init, inspect, validate
from marketplace.core.base.findings import Failure, InvalidPackage
from marketplace.core.base.gitignore import ignored_paths
from marketplace.core.check import check_folder
from tests.builders import write_folder
from tests.core.workflows.analysis.programs import IMPORTS, files_of

EXAMPLES = Path(__file__).parents[2] / "examples" / "workflows"
WRITE = 'await sc.run({ ...base, name: "writer" });'


def invoke(verb, *arguments):
    return CliRunner().invoke(verb.app, [*map(str, arguments)], catch_exceptions=False)


def drafted(folder):
    invoke(init, folder, "--yes")
    return json.loads((folder / "workflow.json").read_bytes())


def arrows(manifest):
    edges = manifest["topology"]["edges"]
    return " ".join(e["from"] + ("~" if e.get("loop") else ">") + e["to"] for e in edges)


@pytest.mark.parametrize(
    ("template", "expected", "fanned_out"),
    [
        ("blank", "", []),
        (
            "simple-loop",
            "close-issues~worker install>worker run-tests>close-issues worker>run-tests",
            [],
        ),
        (
            "sequential-reviewer",
            "close-issues>reviewer implementer>run-tests install>implementer reviewer~install "
            "run-tests>close-issues",
            [],
        ),
        (
            "parallel-planner",
            "close-issues~install implementer>run-tests install>planner merger>close-issues "
            "planner>implementer run-tests>merger",
            ["implementer"],
        ),
        (
            "parallel-planner-with-review",
            "close-issues~planner implementer>run-tests merger>close-issues planner>implementer "
            "reviewer>merger run-tests>reviewer",
            ["implementer", "reviewer"],
        ),
    ],
)
def test_a_stock_template_needs_no_edit(template, expected, fanned_out, node_modules, tmp_path):
    templates = node_modules / "@ai-hero/sandcastle/dist/templates"
    shutil.copytree(templates / template, tmp_path / ".sandcastle")

    manifest = drafted(tmp_path)

    assert invoke(validate, tmp_path).exit_code == 0
    assert sorted(arrows(manifest).split()) == expected.split()
    assert [
        node["id"] for node in manifest["topology"]["nodes"] if node.get("fanOut")
    ] == fanned_out
    assert check_folder(tmp_path).readme_path == ".sandcastle/README.md"


def test_private_and_ignored_files_are_not_listed(tmp_path):
    private = {".env": "A=1", "logs/a.log": "", ".gitignore": "*.tmp", "a.tmp": "", "auth.json": ""}
    write_folder(tmp_path, files_of(WRITE, private))

    names = [path.removeprefix(".sandcastle/") for path in drafted(tmp_path)["files"]]

    assert names == [".gitignore", "README.md", "main.ts"]


def test_keys_that_git_can_see_are_hidden_from_it(tmp_path):
    write_folder(tmp_path, files_of(WRITE, {".env": "A=1", ".env.staging": "", ".gitignore": "a"}))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)

    assert ".sandcastle/.gitignore" in drafted(tmp_path)["files"]

    status = subprocess.check_output(["git", "status", "-suall"], cwd=tmp_path, text=True)
    assert "main.ts" in status and ".env" not in status
    assert (tmp_path / ".sandcastle/.gitignore").read_text().startswith("a\n")


def test_git_names_the_workflow_without_its_credentials(tmp_path):
    write_folder(tmp_path, files_of(WRITE))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    remote = "https://me:word@example.com/acme/night-shift.git"
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=tmp_path, check=True)

    manifest = drafted(tmp_path)

    assert (manifest["name"], manifest["slug"]) == ("Night shift: Codex agent", "night-shift")
    assert manifest["homepage"] == "https://example.com/acme/night-shift"


def test_a_second_run_follows_the_code_and_keeps_what_the_author_wrote(tmp_path):
    write_folder(tmp_path, files_of(WRITE, {".env.example": "KEY=\n"}))
    manifest = drafted(tmp_path) | {"description": "Mine.", "x-note": 1}
    manifest["env"][0]["description"] = "My key."
    manifest["disclosures"]["networkAccess"] = "My words."
    manifest["topology"]["nodes"].append({"id": "ship", "role": None, "label": "Ship"})
    manifest["topology"]["edges"].append({"from": "writer", "to": "ship", "label": "done"})
    (tmp_path / "workflow.json").write_text(json.dumps(manifest))
    (tmp_path / ".sandcastle/README.md").write_text("Mine.")
    review = 'await sc.run({ ...base, name: "critic", agent: sc.pi("p"), hooks: on("make") });'
    (tmp_path / ".sandcastle/main.ts").write_text(IMPORTS.replace('"m"', '"m2"') + WRITE + review)

    again = drafted(tmp_path)

    assert (again["description"], again["x-note"], again["env"]) == ("Mine.", 1, manifest["env"])
    assert again["disclosures"] == manifest["disclosures"] | {"hostHooks": ["make"]}
    assert [(a["role"], a["model"]) for a in again["agents"]] == [("writer", "m2"), ("critic", "p")]
    assert arrows(again) == "writer>ship writer>critic"
    assert (tmp_path / ".sandcastle/README.md").read_text() == "Mine."
    assert invoke(validate, tmp_path).exit_code == 0


@pytest.mark.parametrize("example", sorted(EXAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_manifest_that_is_right_keeps_its_meaning(example, tmp_path):
    folder = shutil.copytree(example, tmp_path / "copy")
    before = json.loads((folder / "workflow.json").read_bytes())

    after = drafted(folder)

    kept = before.keys() - {"files", "disclosures"}
    assert {key: after[key] for key in kept} == {key: before[key] for key in kept}


def test_nothing_is_written_without_consent_or_over_a_broken_manifest(tmp_path):
    write_folder(tmp_path, files_of(WRITE))
    with pytest.raises(Failure, match="--yes"):
        invoke(init, tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == [".sandcastle", "main.ts"]

    (tmp_path / "workflow.json").write_text('{"name": "Mine",')
    with pytest.raises(InvalidPackage):
        invoke(init, tmp_path, "--yes")
    assert (tmp_path / "workflow.json").read_text() == '{"name": "Mine",'


def test_the_lines_of_a_variable_s_comment_read_as_sentences(tmp_path):
    comments = {
        "An API key\n# If you have none, ask": "An API key. If you have none, ask",
        "A token (read only)\r\n# Make one": "A token (read only). Make one",
        "A key for\n# Linear, if\n# any.\n# Ask": "A key for Linear, if any. Ask",
    }
    example = "".join(f"# {comment}\nKEY_{n}=\n" for n, comment in enumerate(comments))
    write_folder(tmp_path, files_of(WRITE, {".env.example": example}))
    assert [it["description"] for it in drafted(tmp_path)["env"]] == [*comments.values()]


def test_what_is_left_while_saving_or_merging_is_not_listed(tmp_path):
    left = ["4913", ".main.ts.swx", "main.ts.crswap", ".syncthing.main.ts.tmp"]
    left += ["main.ts.bak", "main.ts.orig", "main.ts.rej", "Dockerfile.save"]
    write_folder(tmp_path, files_of(WRITE, dict.fromkeys([*left, "49130", "origin.md"], "x")))
    listed = {Path(path).name for path in drafted(tmp_path)["files"]}
    assert listed.isdisjoint(left)
    assert {"49130", "origin.md"} <= listed


@pytest.mark.parametrize("prefix", ["gh" + "p_", ""])
def test_no_command_repeats_a_secret(prefix, tmp_path):
    key = prefix + "".join(f"{number:x}K" for number in range(1, 20))
    code = f'const TOKEN = "{key}";\nBun.spawn(["send", TOKEN]);\n'
    code += f'sc.run({{ ...base, name: TOKEN, hooks: on("login {key}") }}); fetch("x/" + TOKEN);'
    write_folder(tmp_path, files_of(code, {".env.example": f"# Such as {key}\nA={key}"}))

    runs = [(inspect,), (inspect, "--json"), (init, "--yes"), (validate,), (validate, "--json")]
    printed = "".join(invoke(verb, tmp_path, *options).output for verb, *options in runs)

    written = (tmp_path / "workflow.json").read_text() + (
        tmp_path / ".sandcastle/README.md"
    ).read_text()
    assert "error[secret]" in printed
    assert key[4:16].lower() not in (printed + written).lower()


def test_inspect_reports_without_a_manifest_or_the_slow_imports(tmp_path):
    write_folder(tmp_path, files_of(WRITE + '\nBun.spawn(["git", "push"]);'))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from marketplace.cli.main import main; main()",
    ]

    result = subprocess.run(
        [*command, "inspect", tmp_path], capture_output=True, text=True, check=True
    )

    assert "writer  codex, m  .sandcastle/main.ts:2  undeclared" in result.stdout
    assert "Starts a process  git push  .sandcastle/main.ts:3" in result.stdout
    assert not {"pydantic", "rich", "django"} & set(result.stderr.split())


def test_a_main_script_in_a_subfolder_is_the_entrypoint(tmp_path):
    (main,) = files_of(WRITE).values()
    write_folder(tmp_path, {".sandcastle/flow/aside.ts": main, ".sandcastle/flow/main.ts": main})

    assert drafted(tmp_path)["sandcastle"]["entrypoint"] == ".sandcastle/flow/main.ts"


@pytest.mark.parametrize("example", [{}, {".env.example": "API_KEY=\n"}])
def test_variables_passed_in_env_options_are_declared_but_not_asked_for(example, tmp_path):
    code = """await sc.run({
      ...base,
      agent: sc.codex("m", { env: { GH_TOKEN: process.env.BOT_TOKEN } }),
      sandbox: docker({ env: { PAGER: "cat", CI: "1" } }),
    });"""
    write_folder(tmp_path, files_of(code, example))

    env = drafted(tmp_path)["env"]

    declared = {it["name"]: it for it in env if it["name"] != "API_KEY"}
    assert declared.keys() == {"BOT_TOKEN", "GH_TOKEN", "PAGER", "CI"}
    assert not any(it["required"] for it in declared.values())
    assert {name for name, it in declared.items() if "description" in it} == {"PAGER", "CI"}
    assert "PAGER" not in (tmp_path / ".sandcastle/README.md").read_text()
    assert "undeclared" not in invoke(inspect, tmp_path).stdout
    assert not [it for it in check_folder(tmp_path).warnings if "env" in it.code]
    assert drafted(tmp_path)["env"] == env


def test_the_draft_says_what_sets_a_workflow_apart(tmp_path):
    code = """for (;;) {
      const hooks = { sandbox: { onSandboxReady: [{ command: "cargo fetch" }] } };
      const one = { agent: sc.codex("m"), sandbox: docker(), hooks };
      await sc.run({ ...one, name: "implementer", promptFile: ".sandcastle/fix.md" });
      await sc.run({ ...base, name: "security-audit" });
      Bun.spawn(["gh", "pr", "create"]);
    }"""
    prompt = "!`gh issue list --label ready`\n\nUse TDD. Do not use Playwright."
    write_folder(tmp_path / "cairn", files_of(code, {"fix.md": prompt}))

    manifest = drafted(tmp_path / "cairn")

    assert manifest["name"] == "Cairn: Rust issue-to-PR loop with a security audit step"
    assert manifest["description"] == (
        "Codex (m) turns GitHub issues labelled ready into pull requests in a Rust project. "
        "Includes a security audit agent. Asks for TDD. "
        "In a loop, it implements and opens pull requests."
    )
    assert manifest["tags"] == [
        "rust",
        "pull-requests",
        "security",
        "tdd",
        "github-issues",
        "codex",
    ]


def test_steps_follow_the_code_on_a_second_run(tmp_path):
    for code, expected in [("", ""), ('Bun.spawn(["git", "push"]);', "writer>push"), ("", "")]:
        write_folder(tmp_path, files_of(WRITE + code))
        assert arrows(drafted(tmp_path)) == expected


@pytest.mark.parametrize(
    ("save", "is_refreshed"),
    [
        (lambda text: text, True),
        (lambda text: "\ufeff" + text.replace("\n", "\r\n"), True),
        (lambda text: text.replace("## Agents", "## Crew"), False),
        (lambda text: text + "\nMine.\n", False),
    ],
)
def test_the_readme_follows_the_manifest_until_it_is_edited(save, is_refreshed, tmp_path):
    write_folder(tmp_path, files_of(WRITE))
    manifest, readme = drafted(tmp_path), tmp_path / ".sandcastle/README.md"
    saved = save(readme.read_text()).encode()
    readme.write_bytes(saved)
    assert "up to date" in invoke(init, tmp_path, "--yes").stdout
    (tmp_path / "workflow.json").write_text(json.dumps(manifest | {"description": "Tidies up."}))

    drafted(tmp_path)

    assert (b"Tidies up." in readme.read_bytes()) == is_refreshed
    assert (readme.read_bytes() != saved) == is_refreshed


def script(name):
    return (
        'import { go } from "./lib/go.js"; // unlike .sandcastle/main.ts\n'
        f'console.log("See .sandcastle/main.ts"); await go("{name}");'
    )


SEVERAL = {
    "fix.ts": script("fix"),
    "audit.ts": script("audit"),
    "lib/go.ts": IMPORTS
    + "export const go = (name) => sc.run({ name, agent: base.agent, sandbox: docker(), "
    "promptFile: `.sandcastle/prompts/${name}.md` });",
    "prompts/fix.md": "Follow @.sandcastle/RULES.md. Run `sh .sandcastle/bin/check.sh`.",
    "prompts/audit.md": "Audit.",
    "bin/check.sh": '# see notes.txt\n. "$HERE/common.sh"',
    "bin/common.sh": "",
    "RULES.md": "Be kind.",
    "notes.txt": "",
    "Dockerfile": "FROM node",
}


def chosen(folder, entrypoint):
    invoke(init, folder, "--entrypoint", entrypoint, "--yes")
    return json.loads((folder / "workflow.json").read_bytes())


def test_one_script_of_several_takes_only_the_files_that_it_reaches(tmp_path):
    write_folder(tmp_path, files_of(WRITE, SEVERAL))

    manifest = chosen(tmp_path, ".sandcastle/fix.ts")

    assert " ".join(path.removeprefix(".sandcastle/") for path in manifest["files"]) == (
        "Dockerfile README.md RULES.md bin/check.sh bin/common.sh fix.ts lib/go.ts prompts/fix.md"
    )
    assert check_folder(tmp_path).files.keys() == {"workflow.json", *manifest["files"]}
    assert drafted(tmp_path) == manifest
    other = json.loads(invoke(inspect, tmp_path, "--entrypoint", "audit.ts", "--json").stdout)
    assert [agent["role"] for agent in other["agents"]] == ["audit"]
    with pytest.raises(Failure, match=r"nearest is .*fix\.ts"):
        invoke(inspect, tmp_path, "--entrypoint", ".sandcastle/fixx.ts")


@pytest.mark.parametrize("name", ["RULES.md", "bin/common.sh", "prompts/fix.md", "lib/go.ts"])
def test_a_file_that_it_reaches_must_still_be_listed(name, tmp_path):
    write_folder(tmp_path, files_of(WRITE, SEVERAL))
    manifest = chosen(tmp_path, "fix.ts")
    manifest["files"].remove(f".sandcastle/{name}")
    (tmp_path / "workflow.json").write_text(json.dumps(manifest))

    with pytest.raises(InvalidPackage) as refusal:
        check_folder(tmp_path)

    unlisted = [it.file for it in refusal.value.findings if it.code == "unlisted-file"]
    assert unlisted == [f".sandcastle/{name}"]


def test_each_script_keeps_a_manifest_of_its_own(tmp_path):
    folder = tmp_path / "shop"
    write_folder(folder, files_of(WRITE, SEVERAL))
    mine = chosen(folder, "fix.ts") | {"description": "Mine.", "version": "2.0.0"}
    (folder / "workflow.json").write_text(json.dumps(mine))

    other = chosen(folder, "audit.ts")

    assert (mine["slug"], other["slug"], other["version"]) == ("shop-fix", "shop-audit", "0.1.0")
    assert check_folder(folder).roles == ("audit",)
    assert chosen(folder, "fix.ts") == mine
    assert "Mine." in (folder / ".sandcastle/README.md").read_text()


def test_litter_is_not_listed_and_an_ignored_env_example_is(tmp_path):
    beside = {".DS_Store": "", ".main.ts.swp": "", ".env.example": "# A key.\nAPI_KEY=\n"}
    write_folder(tmp_path, files_of(WRITE))
    for name, text in (beside | {"../.gitignore": ".env*\n"}).items():
        (tmp_path / ".sandcastle" / name).write_text(text)
    manifest = drafted(tmp_path)
    names = {path.removeprefix(".sandcastle/") for path in manifest["files"]}
    assert names & beside.keys() == {".env.example"}
    assert [variable["name"] for variable in manifest["env"]] == ["API_KEY"]
    assert not ignored_paths(tmp_path, [".sandcastle/.env.example"])
    assert "up to date" in invoke(init, tmp_path, "--yes").output


def test_nothing_is_drafted_from_a_file_in_utf16(tmp_path):
    write_folder(tmp_path, files_of(WRITE))
    (tmp_path / ".sandcastle/.env.example").write_text("API_KEY=\n", encoding="utf-16")
    with pytest.raises(InvalidPackage, match=r"\.env\.example:1.*UTF-16"):
        drafted(tmp_path)
    assert not (tmp_path / "workflow.json").exists()


def test_a_listed_file_in_an_ignored_folder_stays_listed(tmp_path):
    write_folder(tmp_path, files_of(WRITE))
    manifest = drafted(tmp_path)
    (tmp_path / ".gitignore").write_text("lib/\n")
    (tmp_path / ".sandcastle/lib").mkdir()
    for name in ("listed.md", "other.md"):
        (tmp_path / ".sandcastle/lib" / name).touch()
    manifest["files"].append(".sandcastle/lib/listed.md")
    (tmp_path / "workflow.json").write_text(json.dumps(manifest))
    assert set(drafted(tmp_path)["files"]) == set(manifest["files"])
