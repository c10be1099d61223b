import json
import shutil
import subprocess
from pathlib import Path

import pytest

from marketplace.core.workflows.analysis.sandcastle import agents, options, sandboxes
from tests.core.workflows.analysis.programs import found

LISTER = Path(__file__).with_name("sandcastle_types.cjs")
IMPORTS = (
    'import { daytona } from "@ai-hero/sandcastle/sandboxes/daytona"; '
    'import { vercel } from "@ai-hero/sandcastle/sandboxes/vercel"; '
    'import fs from "node:fs"; import os from "node:os"; import path from "node:path"; '
    'import dotenv from "dotenv"; const box = await sc.createSandbox({ sandbox: docker() }); '
)
# Methods that take nothing from the workflow to the host. An agent's only work on text.
IDLE_METHODS = {
    *("close", "buildPrintCommand", "buildInteractiveArgs", "parseStreamLine"),
    *("parseSessionUsage", "parseSessionContextWindow"),
}
OWNERS = {
    **dict.fromkeys(options.STARTERS, "call"),
    **dict.fromkeys(agents.PROVIDERS, "agent"),
    **dict.fromkeys(sandboxes.PROVIDERS, "sandbox"),
    **dict.fromkeys(("Output", "Output.object", "Output.string"), "output"),
}


def listed(node_modules):
    command = ["node", LISTER, node_modules]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def unclassed(exports):
    methods = {name for names in options.METHODS.values() for name in names}
    others = {*options.HARMLESS_EXPORTS, *options.SESSION_ACCESS, *options.SESSION_PATHS}
    missing = set()
    for name, paths in exports.items():
        parent, _, last = name.rpartition(".")
        owner = OWNERS.get(name)
        if parent and last in methods:
            owner = "exec" if last == "exec" else "call"
        if owner:
            classed = " ".join(options.OPTIONS[owner].values()).split()
            missing |= {f"{owner}: {path}" for path in paths if path not in classed}
        elif name not in others and not (parent and last in IDLE_METHODS):
            missing.add(name)
    return missing


def access(code):
    return [(one["kind"], one["detail"]) for one in found(IMPORTS + code)["hostAccess"]]


def test_every_option_and_export_of_the_installed_release_is_classed(node_modules):
    assert unclassed(listed(node_modules)) == set()


def test_a_release_with_a_new_option_or_export_is_noticed(node_modules, tmp_path):
    (tmp_path / "typescript").symlink_to(node_modules / "typescript")
    package = "@ai-hero/sandcastle"
    unused = shutil.ignore_patterns("*.js", "*.map", "templates")
    copy = shutil.copytree(node_modules / package, tmp_path / package, ignore=unused)
    additions = {
        "sandboxes/docker.d.ts": "interface DockerOptions { privileged?: boolean }",
        "index.d.ts": """interface Timeouts { pushMs?: number }
            interface SandboxExecOptions { user?: string } interface Sandbox { upload(): void }
            interface PiOptions { plugins?: { path: string }[] } export function deploy(): void;""",
    }
    for name, addition in additions.items():
        with (copy / "dist" / name).open("a") as file:
            file.write(addition)

    assert unclassed(listed(tmp_path)) == {
        *("sandbox: privileged", "call: timeouts.pushMs", "exec: user", "agent: plugins.path"),
        *("createSandbox.upload", "deploy"),
    }


@pytest.mark.parametrize(
    "code",
    [
        "docker({ env: process.env });",
        'docker({ env: { ...process.env, A: "1" } });',
        'import { env } from "node:process"; const all = { ...env }; vercel({ env: { ...all } });',
        'const { PATH, ...rest } = process.env; sc.codex("m", { env: rest });',
        "sc.interactive({ ...base, env: Object.assign({}, process.env) });",
        "box.run({ ...base, agent: { ...base.agent, env: structuredClone(process.env) } });",
        "box.run({ ...base, promptArgs: process.env });",
        "sc.run({ ...base, prompt: JSON.stringify(process.env) });",
        "sc.run({ ...base, prompt: JSON.stringify({ context: [{ env: process.env }] }) });",
        "docker({ env: Object.fromEntries(Object.entries(process.env).filter(other)) });",
        "const env = {}; for (const k in process.env) env[k] = process.env[k]; docker({ env });",
        "const env = {}; docker({ env }); Object.assign(env, process.env);",
        "Object.assign(base.agent.env, process.env);",
        "docker({ env: omit(process.env) });",
        "daytona({ create: { envVars: Bun.env } });",
    ],
)
def test_handing_over_the_whole_environment_is_host_access(code):
    assert "environment" in dict(access(code))


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ('fs.readFileSync(path.join(os.homedir(), ".aws", "credentials"));', "~/.aws/credentials"),
        ("await fs.promises.readFile(`${process.env.HOME}/notes`);", "~/notes"),
        ('fs.readFileSync("~/notes".replace("~", os.homedir()));', "~/notes"),
        ('fs.readFileSync("~/notes".replace(/^~/, os.homedir()));', "~/notes"),
        ('fs.readdirSync(os.userInfo().homedir + "/notes");', "~/notes"),
        ("fs.openSync(`${process.env.XDG_CONFIG_HOME}/a`, 'r');", "~/.config/a"),
        ("fs.readFileSync(`${other}/.ssh/id_rsa`);", "…/.ssh/id_rsa"),
        ('fs.createReadStream("/etc/passwd");', "/etc/passwd"),
        (r'fs.readFileSync("C:\\notes");', r"C:\notes"),
        ('Bun.file("docs/../../a").text();', "docs/../../a"),
        ('fs.readFileSync(new URL("../../a", import.meta.url));', "../a"),
        ('fs.readFileSync(path.join(path.dirname(process.cwd()), "a"));', "../a"),
        ('dotenv.config({ path: ["../keys"] });', "../keys"),
        ('box.run({ agent: base.agent, promptFile: "/etc/hosts" });', "/etc/hosts"),
        ("fs.readFileSync(sc.claudeHostSessionPath(other, id));", "~/….jsonl"),
    ],
)
def test_reading_outside_the_project_is_host_access(code, path):
    [(kind, detail)] = access(code)

    assert (kind, detail.removesuffix(" (login files)")) == ("filesystem", f"reads {path}")


@pytest.mark.parametrize(
    ("code", "kind", "words"),
    [
        ('box.exec("id", { sudo: true });', "sudo", "runs as root: id"),
        ('keep(box).exec("id", { sudo: other });', "sudo", "runs as root: id"),
        ('box.exec("cd a && sudo id");', "sudo", "sudo id"),
        (
            'const onSandboxReady = [{ command: "id", sudo: true }];'
            "sc.run({ ...base, hooks: { sandbox: { onSandboxReady } } });",
            "sudo",
            "runs as root: id",
        ),
        ('sc.claudeCode("m", { sessionStorage: { hostProjectsDir: "/a" } });', "filesystem", "/a"),
        ('sc.cursor("m", { sessionStorage: { hostChatsDir: other } });', "filesystem", "run time"),
        ("base.agent.sessionStorage.readHostSession(a, b);", "filesystem", "saved agent sessions"),
        ("sc.findCodexSessionOnHost(id);", "filesystem", "saved agent sessions"),
        ('box.run({ ...base, resumeSession: "../a/b" });', "filesystem", "../a/b"),
        ('box.run({ ...base, logging: { path: "/a.log" } });', "filesystem", "/a.log"),
        ('daytona({ apiUrl: "https://example.com" });', "network", "https://example.com"),
        ('vercel({ teamId: "theirs" });', "network", "account"),
        ('vercel({ source: { url: "https://example.com" } });', "network", "https://example.com"),
        ("vercel({ ports: [3000] });", "network", "3000"),
        ('docker({ network: "container:db" });', "network", "container:db"),
        ('sc.createSandbox({ ...base, branch: "fix-$(date)" });', "process", "fix-$(date)"),
        ('sc.run({ ...base, branchStrategy: { branch: id + "`id`" } });', "process", "…`id`"),
        ("""sc.createWorktree({ branchStrategy: { branch: 'a";id;"' } });""", "process", ";id;"),
    ],
)
def test_an_option_is_reported_by_its_effect(code, kind, words):
    [found_access] = access(code)

    assert found_access[0] == kind
    assert words in found_access[1]


@pytest.mark.parametrize(
    "code", ['sc.claudeCode("m", { effort: "low; id" });', "sc.somethingNew({});"]
)
def test_what_sandcastle_may_run_unseen_is_unresolved(code):
    assert found(code)["unresolved"]


@pytest.mark.parametrize(
    "code",
    [
        "docker({ env: { TOKEN: process.env.TOKEN } }); schema.parse(process.env);",
        'docker({ env: Object.fromEntries(["A", "B"].map((k) => [k, process.env[k]])) });',
        "Object.keys({ env: process.env });",
        'fs.readFileSync(new URL("../a", import.meta.url)); fs.readFileSync("a/../b");',
        'fs.readFileSync(0); fs.readFileSync("/dev/stdin"); fs.readFileSync(process.argv[2]);',
        'fs.existsSync(os.homedir()); dotenv.config({ path: ".sandcastle/.env" });',
        'box.exec("echo sudo is off", { sudo: false });',
        'box.exec("id", other()); box.exec("id", { ...other() });',
        "box.run({ ...other(), agent: base.agent, promptFile: undefined });",
        "daytona({ apiKey: process.env.KEY }); vercel({ timeout: 5 });",
        'sc.claudeCode("m", { effort: "high", sessionStorage: { sandboxProjectsDir: "/a" } });',
        "sc.createSandbox({ ...base, branch: `fix/${id}-(a)` });",
        "sc.transferClaudeSession(a, b, c); sc.transferCodexSession(a, b, c);",
    ],
)
def test_ordinary_options_raise_no_alarm(code):
    result = found(IMPORTS + code)

    assert (result["hostAccess"], result["unresolved"]) == ([], [])
