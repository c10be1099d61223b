"""Valid packages for tests to start from."""

import json
from pathlib import Path

from marketplace.core.base.files import File, FileSet

PROMPT = ".sandcastle/prompt.md"


def manifest(**overrides) -> dict:
    """A minimal valid manifest. Overrides are top-level keys, as the manifest spells them."""
    return {
        "schemaVersion": 1,
        "name": "Demo",
        "slug": "demo",
        "version": "1.0.0",
        "description": "A small workflow to test with.",
        "license": "MIT",
        "sandcastle": {"versionRange": ">=0.12.0 <0.14.0"},
        "files": [".sandcastle/main.ts"],
        "disclosures": {},
        **overrides,
    }


def workflow_files(files: dict[str, str | bytes] | None = None, **overrides) -> FileSet:
    """A whole package whose code agrees with its manifest.

    `files` adds or replaces files. Those under `.sandcastle/` are listed for you.
    """
    data = manifest(**overrides)
    contents = {data["sandcastle"].get("entrypoint", ".sandcastle/main.ts"): _entrypoint(data)}
    if data.get("env"):
        contents[".sandcastle/.env.example"] = "".join(f"{v['name']}=\n" for v in data["env"])
    if data["disclosures"].get("usesShellExpansion"):
        contents[PROMPT] = "Continue from these commits:\n\n!`git log --oneline -5`\n"
    contents |= files or {}
    data["files"] = [path for path in contents if path.startswith(".sandcastle/")]
    contents = {"workflow.json": json.dumps(data, indent=2) + "\n", **contents}
    return {
        path: File(content.encode() if isinstance(content, str) else content)
        for path, content in contents.items()
    }


def write_folder(path: Path, fileset: FileSet) -> Path:
    for name, file in fileset.items():
        target = path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)
        target.chmod(0o755 if file.executable else 0o644)
    return path


def _entrypoint(data):
    lines = ['import * as sandcastle from "@ai-hero/sandcastle";']
    provider = (data.get("sandboxProviders") or ["docker"])[0]
    if provider == "custom":
        sandbox = 'sandcastle.createIsolatedSandboxProvider({ name: "own", create })'
    else:
        lines.append(f'import {{ {provider} }} from "@ai-hero/sandcastle/sandboxes/{provider}";')
        sandbox = f"{provider}()"
    lines += [
        "",
        "const sandbox = await sandcastle.createSandbox({",
        '  branch: "demo",',
        f"  sandbox: {sandbox},",
        *_hooks(data["disclosures"]),
        "});",
        *(_run(agent, data["disclosures"]) for agent in data.get("agents", [])),
        "await sandbox.close();",
    ]
    return "\n".join(lines) + "\n"


def _hooks(disclosures):
    slots = []
    for side in ("host", "sandbox"):
        if commands := disclosures.get(f"{side}Hooks"):
            hooks = ", ".join(f"{{ command: {json.dumps(command)} }}" for command in commands)
            slots.append(f"    {side}: {{ onSandboxReady: [{hooks}] }},")
    return ["  hooks: {", *slots, "  },"] if slots else []


def _run(agent, disclosures):
    factory = agent["provider"].replace("claude-code", "claudeCode")
    expands = disclosures.get("usesShellExpansion")
    prompt = f'promptFile: "{PROMPT}"' if expands else 'prompt: "Do the next task."'
    call = (
        f"sandbox.run({{ name: {json.dumps(agent['role'])}, "
        f"agent: sandcastle.{factory}({json.dumps(agent['model'])}), {prompt} }})"
    )
    if agent.get("parallel"):
        return f"await Promise.all([1, 2].map(() => {call}));"
    return f"await {call};"
