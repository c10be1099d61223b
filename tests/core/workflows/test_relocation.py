import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows.analysis.analyse import Settings
from marketplace.core.workflows.relocation.relocate import Unmovable, relocate

HEAD = """import { run, claudeCode } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import path, { join, resolve, dirname } from "node:path";
import { fileURLToPath } from "node:url"; import * as fs from "node:fs";
"""
OTHERS = {"a.md": "a", "parts/b.md": "b", "setup.sh": "true", ".gitignore": ".env\nstate/\n"}


def moved(files, name="x"):
    """Each file's text after the move. «» marks what must be inserted, and is left out before."""
    files = OTHERS | {"main.ts": ""} | files
    published = {
        f".sandcastle/{path}": File("".join(text.replace("»", "«").split("«")[::2]).encode())
        for path, text in files.items()
    }
    found = relocate(published, Settings(".sandcastle/main.ts", "^0.13"), name).files
    return {path: found[f".sandcastle/{name}/{path}"].content.decode() for path in files}


def assert_moves(files, name="x"):
    found = moved(files, name)
    for path, text in files.items():
        assert found[path] == text.replace("«", "").replace("»", "")


def calling(options):
    return f'await run({{ agent: claudeCode("m"), sandbox: docker(), {options} }});'


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    "code",
    [
        calling('promptFile: "./.sandcastle/«x/»a.md"'),
        calling('promptFile: join(process.cwd(), ".sandcastle", "«x/»parts", "b.md")'),
        calling('promptFile: join(import.meta.dirname, "a.md")'),
        calling("promptFile: `.sandcastle/«x/»${process.argv[2]}.md`"),
        calling('promptFile: ".sandcastle/" + «"x/" + »process.argv[2]'),
        calling(
            'hooks: { host: { onWorktreeReady: [{ command: "sh .sandcastle/«x/»setup.sh" }] } }'
        ),
        'const é = "é", D = ".sandcastle"; fs.rmSync(`${D}/«x/»a.md`); fs.rmSync(D + "/logs");',
        'const own = (name) => join(".sandcastle", «"x", »name);'
        + calling('promptFile: own("a.md")'),
        'const KEYS = ".env"; fs.readFileSync(join(__dirname, «"..", »KEYS));',
        'const here = dirname(fileURLToPath(import.meta.url)); resolve(here, "«../»..", "src");',
        "const root = «path.dirname(»path.dirname(import.meta.dirname)«)»;",
        'fs.readFileSync(new URL("./«../».env", import.meta.url));',
        'const up = new URL("«../»..", import.meta.url); new URL("package.json", up);',
        'fs.writeFileSync(".sandcastle/«x/»state/login.json", "");',
        'fs.mkdirSync(".sandcastle"); fs.readFileSync(".sandcastle/.env");',
        'fs.rmSync(".sandcastle/worktrees"); fs.readFileSync(".sandcastle/users-own.md");',
        'fs.readFileSync(".sandcastle\\\\«x/»a.md"); console.log("in .sandcastle\\na.md");',
        'import type { T } from "«../»../src/types.js";',
        "fs.readdirSync(import.meta.dirname);",
    ],
)
def test_paths_in_code(code, saved):
    assert_moves({"main.ts": saved(HEAD + code)})


def test_a_folder_that_another_file_exports():
    assert_moves(
        {
            "lib/paths.ts": 'export const DIR = ".sandcastle", UP = __dirname + "/..";',
            "main.ts": HEAD + 'import { DIR as D, UP } from "./lib/paths.js";\n'
            'fs.readFileSync(join(UP, "«../».env"));' + calling('promptFile: join(D, "«x/»a.md")'),
        }
    )


def test_a_folder_named_like_one_of_its_own():
    code = calling('promptFile: ".sandcastle/«parts/»parts/b.md"')
    assert_moves({"main.ts": HEAD + code}, "parts")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "Follow @.sandcastle/«x/»parts/b.md. !`sh ./.sandcastle/«x/»setup.sh`"),
        ("a.md", "Read /home/agent/workspace/.sandcastle/«x/»a.md, not .sandcastle/logs/a.md"),
        ("a.md", "~/.sandcastle/a.md https://e.test/.sandcastle/a.md app/.sandcastle/a.md"),
        ("a.md", "Never edit `.sandcastle/` or .sandcastle/**."),
        ("setup.sh", 'ROOT_DIR="$(dirname "$0")/«../».."; cat "$(dirname "$0")/a.md"'),
        ("setup.sh", "mkdir -p .sandcastle && git add .sandcastle; ls # in .sandcastle"),
        ("tsconfig.json", '{"extends": "«../»../tsconfig.json"}'),
        (
            "Dockerfile",
            "FROM n\nCOPY --chown=a «.sandcastle/x/»*.md \\\n «.sandcastle/x/»parts /a/",
        ),
        ("Dockerfile", 'FROM n\nCOPY ["«.sandcastle/x/»a.md", "/a"]\nCOPY --from=b a.md /a'),
        ("Dockerfile", "FROM n\nCOPY package.json /a\nCOPY .sandcastle/«x/»setup.sh /b"),
    ],
)
def test_paths_in_other_files(path, text):
    assert_moves({path: text})


@pytest.mark.parametrize(
    "code",
    [
        "docker(«{ IMAGE }»);",
        "docker({« IMAGE,» env: {} });",
        "const options = {}; docker(«{ IMAGE, ...»options« }»);",
        'docker({ imageName: "the-authors" });',
        'docker({ imageName: process.env.BOX« ?? "sandcastle-x:local"» });',
        'import { podman as box } from "@ai-hero/sandcastle/sandboxes/podman"; box(«{ IMAGE }»);',
        'import * as all from "@ai-hero/sandcastle/sandboxes/podman"; all.podman(«{ IMAGE }»);',
        'const { podman } = await import("@ai-hero/sandcastle/sandboxes/podman");'
        "podman(«{ IMAGE }»);",
    ],
)
def test_a_workflow_with_a_dockerfile_gets_its_own_image(code):
    code = code.replace("IMAGE", 'imageName: "sandcastle-x:local"')
    assert_moves({"main.ts": HEAD + code, "Dockerfile": "FROM node"})


@pytest.mark.parametrize(
    "code",
    [
        'fs.readdirSync(".sandcastle");',
        calling('promptFile: [".sand", "castle/a.md"].join("")'),
        calling('hooks: { sandbox: { onSandboxReady: [{ command: "cd .sandcastle && make" }] } }'),
        'const own = (name) => join(__dirname, name); fs.readFileSync(own(".env"));',
        "/\\.sandcastle\\/a\\.md/.test(process.argv[2]);",
        'import { execSync } from "node:child_process"; execSync("docker build .sandcastle");',
        'import { execSync as x } from "child_process"; x("npx sandcastle docker build-image");',
        'import { execSync as x } from "child_process"; x("cat ../a", { cwd: __dirname });',
        "const make = process.argv[2] ? docker : null;",
        "docker({ imageName: `sandcastle:${path.basename(process.argv[2])}` });",
    ],
)
def test_what_cannot_be_followed_is_refused_at_its_line(code):
    with pytest.raises(Unmovable) as refusal:
        moved({"main.ts": HEAD + code, "Dockerfile": "FROM node"})
    assert list(refusal.value.problems) == [(".sandcastle/main.ts", 5)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("setup.sh", 'DIR=$(dirname "$0")\nsource "$DIR/.env"'),
        ("tool.py", "import pathlib\nroot = pathlib.Path(__file__).parent.parent"),
        ("Dockerfile", "FROM n\nRUN --mount=type=bind,target=/a make"),
    ],
)
def test_other_files_are_refused_at_their_line(path, text):
    with pytest.raises(Unmovable, match=f"{path}:2"):
        moved({path: text})
