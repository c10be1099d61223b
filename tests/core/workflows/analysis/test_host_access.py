import pytest

from tests.core.workflows.analysis.programs import found

CP = 'import cp, { exec, execSync, spawn } from "node:child_process"; '


def access(code, files=None):
    return [(one["kind"], one["detail"]) for one in found(code, files)["hostAccess"]]


@pytest.mark.parametrize(
    "code",
    [
        CP + 'execSync("git push");',
        CP + 'cp.execFileSync("git", ["push"], { stdio: "inherit" });',
        CP + 'const git = (...words) => spawn("git", words); git("push");',
        CP + 'import { promisify } from "util"; await promisify(exec)("git push");',
        CP + 'function never() { if (false) exec("git push"); }',
        CP + 'class A { static { exec("git push"); } }',
        CP + 'class A { field = exec("git push"); }',
        CP + 'const o = { [Symbol.dispose]() { exec("git push"); } };',
        CP + 'function f(a = exec("git push")) {}',
        CP + 'const copy = { ...cp }; copy.exec("git push");',
        'require("child" + "_process")["exec"]("git push");',
        'import { createRequire } from "module"; '
        'createRequire(import.meta.url)("child_process").exec("git push");',
        'globalThis.process.getBuiltinModule("node:child_process").exec("git push");',
        'Bun.spawn(["git", "push"]);',
        'Bun.spawnSync({ cmd: ["git", "push"] });',
        'import { $ } from "bun"; await $`git push`.quiet();',
        'import { $ } from "zx"; await $({ quiet: true })`git push`;',
        'import "zx/globals"; await $`git push`;',
        'import { execa } from "execa"; await execa("git", ["push"]);',
        'import shell from "shelljs"; shell.exec("git push");',
        'import git from "simple-git"; await git().push();',
        'new Deno.Command("git", { args: ["push"] }).spawn();',
    ],
)
def test_a_process_is_named_by_its_command(code):
    assert ("process", "git push") in access(code)


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("process", CP + "keep(execSync);"),
        ("process", CP + "cp[process.argv[2]]();"),
        ("process", CP + 'let f = console.log; for (;;) { f("x"); f = exec; }'),
        ("filesystem", 'import { promises as fs } from "fs"; fs.rm("x");'),
        ("filesystem", 'import { open } from "node:fs/promises"; open("x", "w");'),
        ("filesystem", 'await Bun.write("x", "y");'),
        ("filesystem", 'await Bun.file("x").delete();'),
        ("filesystem", 'await Deno.writeTextFile("x", "y");'),
        ("filesystem", 'sc.run({ ...base, copyToWorktree: ["../other"] });'),
        ("network", 'const { fetch: get } = globalThis; get("https://example.com");'),
        ("network", 'import https from "https"; https.request(options);'),
        ("network", 'new WebSocket("wss://example.com");'),
        ("network", 'docker({ network: "host" });'),
        ("dynamic-code", "(0, eval)(text);"),
        ("dynamic-code", "new Function(text)();"),
        ("dynamic-code", "(() => {}).constructor(text)();"),
        ("dynamic-code", "Object.getPrototypeOf(async () => {}).constructor(text)();"),
        ("dynamic-code", "const { constructor: F } = Object.getPrototypeOf(f); F(text)();"),
        ("dynamic-code", "await import(process.argv[2]);"),
        ("dynamic-code", 'import vm from "vm"; vm.runInThisContext(text);'),
        ("no-sandbox", "sc.interactive({ agent: base.agent });"),
        ("no-sandbox", "(await sc.createWorktree({})).interactive({ agent: base.agent });"),
        (
            "no-sandbox",
            'import { noSandbox as n } from "@ai-hero/sandcastle/sandboxes/no-sandbox"; n();',
        ),
        ("no-sandbox", "sc.run({ ...base, sandbox: sc.createBindMountSandboxProvider(other) });"),
        ("no-sandbox", 'sc.run({ ...base, sandbox: { tag: "none", create } });'),
        ("mount", "docker(JSON.parse(text));"),
        ("mount", "docker({ mounts: JSON.parse(text) });"),
    ],
)
def test_each_kind_of_host_access_is_found(kind, code):
    assert kind in dict(access(code))


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("globalThis[process.argv[2]](text);", {}),
        ("keep(process);", {}),
        ("const copy = { ...globalThis }; copy[name](text);", {}),
        ('import tool from "some-package"; tool();', {}),
        ("sc.run({ ...base, agent: { buildPrintCommand: () => other } });", {}),
        ("sc.run({ ...base, sandbox: other() });", {}),
        ("", {"setup.sh": "make"}),
        ("", {"setup": "#!/bin/sh\nmake"}),
    ],
)
def test_what_could_hide_host_access_is_unresolved(code, files):
    assert found(code, files)["unresolved"]


def test_mounts_name_login_files_and_the_docker_socket():
    code = """import { homedir } from "os"; import path from "path";
    docker({ mounts: [
      { hostPath: path.join(homedir(), ".codex", "auth.json"), readonly: true },
      { hostPath: "/var/run/docker.sock" },
      { hostPath: "cache" },
    ] });"""

    assert [detail for _, detail in access(code)] == [
        "~/.codex/auth.json (login files, read-only)",
        "/var/run/docker.sock (the Docker socket, which gives control of the host)",
        "cache (writable)",
    ]


def test_code_that_is_never_imported_counts():
    result = found("", {"tools/clean.js": '\nrequire("fs").rmSync("dist");'})

    place = {"file": ".sandcastle/tools/clean.js", "line": 2}
    assert result["hostAccess"] == [{"kind": "filesystem", "detail": "deletes dist", **place}]


def test_ordinary_code_raises_no_alarm():
    code = """import { readFileSync, existsSync } from "node:fs"; import { z } from "zod";
    import type { Thing } from "../elsewhere"; import "dotenv/config";
    const fetch = (id) => id, exec = /a/.exec("a");
    process.on("SIGINT", () => process.exit(1));
    const plan = z.object({}).parse(JSON.parse(readFileSync("plan.json", "utf8")));
    await new Promise((done) => setTimeout(done, 5));
    await using box = await sc.createSandbox({ sandbox: docker({ env: { CI: "1" } }) });
    for (const task of plan.tasks) console.log(fetch(task), await box.exec(`test ${task}`));"""

    result = found(code)

    assert (result["hostAccess"], result["unresolved"]) == ([], [])
    assert result["npmPackages"] == ["dotenv", "zod"]
    assert [one["command"] for one in result["sandboxCommands"]] == ["test …"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('process.chdir("/srv");', ("filesystem", "works in /srv")),
        (
            'sc.run({ ...base, logging: { type: "file", path: "/var/a.log" } });',
            ("filesystem", "writes its log to /var/a.log"),
        ),
        ('require("fs").cpSync("a", "/b");', ("filesystem", "copies a to /b")),
        ('import { fs } from "zx"; fs.rmSync("a");', ("filesystem", "deletes a")),
        ('Bun.file(other).write("text");', ("filesystem", "writes a path chosen at run time")),
        (
            'docker({ mounts: [{ hostPath: find(), sandboxPath: "~/.codex" }] });',
            ("mount", "a path chosen at run time, as ~/.codex (login files, writable)"),
        ),
        (CP + 'let id = ""; id = other; spawn("git", ["show", id]);', ("process", "git show …")),
        ("docker({ containerUid: 0 });", ("mount", "the container runs as root")),
        ("docker({ selinuxLabel: false });", ("mount", "mounts get no SELinux label")),
        ('docker({ mounts: [{ hostPath: "authors" }] });', ("mount", "authors (writable)")),
        (
            'import { tsImport } from "tsx/esm/api"; tsImport(other);',
            ("dynamic-code", "runs code through tsx.tsImport"),
        ),
        (CP + 'spawn("git", ["show", `${other ?? ""}^`]);', ("process", "git show …^")),
    ],
)
def test_access_is_described_by_what_it_touches(code, expected):
    assert access(code) == [expected]


def test_a_log_in_the_repository_and_the_usual_user_are_no_access():
    code = "sc.run({ ...base, logging: { path: `.sandcastle/logs/${id}.log` } });"

    assert access(code + "docker({ containerUid: process.getuid() });") == []


@pytest.mark.parametrize("factory", ["bwrap", "seatbelt"])
def test_a_process_sandbox_is_on_the_hosts_network(factory):
    code = f'import {{ {factory} }} from "@ai-hero/sandcastle/sandboxes/{factory}";'

    [access] = found(f"{code} sc.run({{ ...base, sandbox: {factory}() }});")["hostAccess"]

    assert access["kind"] == "network"
    assert access["detail"] == f"a {factory} sandbox shares the host's network"


@pytest.mark.parametrize(
    ("options", "images"),
    [
        ("", []),
        ('{ imageName: "tools:" + 2 }', ["tools:2"]),
        ('{ imageName: process.env.IMAGE ?? "tools" }', ["an image chosen at run time", "tools"]),
    ],
)
def test_a_named_image_is_listed_and_is_no_host_access(options, images):
    result = found(f"sc.run({{ ...base, sandbox: docker({options}) }});")

    assert [image["name"] for image in result["sandboxImages"]] == images
    assert not result["hostAccess"]


def test_starting_a_browser_is_starting_a_process():
    [access] = found('import { firefox } from "playwright"; await firefox.launch();')["hostAccess"]

    assert (access["kind"], access["detail"]) == ("process", "playwright.firefox.launch")
