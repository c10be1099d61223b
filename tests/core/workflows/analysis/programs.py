"""Small workflows, and what the analysis says of them."""

from marketplace.core.base.files import File
from marketplace.core.workflows.analysis.analyse import Settings, analyse

IMPORTS = (
    'import * as sc from "@ai-hero/sandcastle"; '
    'import { docker } from "@ai-hero/sandcastle/sandboxes/docker"; '
    'const base = { agent: sc.codex("m"), sandbox: docker(), prompt: "Go." }; '
    "const on = (command) => ({ host: { onWorktreeReady: [{ command }] } });\n"
)


def files_of(code, files=None):
    """`code` starts on line 2 of the entrypoint, after `sc`, `docker`, `base` and `on`."""
    texts = {"main.ts": IMPORTS + code, **(files or {})}
    return {f".sandcastle/{name}": File(text.encode()) for name, text in texts.items()}


def analysed(code, files=None, version_range="^0.13.0"):
    return analyse(files_of(code, files), Settings(".sandcastle/main.ts", version_range))


def found(code, files=None, version_range="^0.13.0"):
    return analysed(code, files, version_range).to_json()
