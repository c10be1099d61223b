"""How a script's lines are counted, and a command's shown."""

import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows.analysis.analyse import Settings
from marketplace.core.workflows.relocation.relocate import relocate
from tests.install.workflows.folder import Folder

MAIN = r"""import { run, claudeCode } from "@ai-hero/sandcastle"; // the runner
import { docker } from "@ai-hero/sandcastle/sandboxes/docker"
const hooks = { host: { onWorktreeReady: [{ command: "make one\nmake two" }] } }
await run({ agent: claudeCode("m"), sandbox: docker(), hooks, promptFile: ".sandcastle/a.md" })
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_script_reads_alike_whatever_ends_its_lines(ending, tmp_path):
    script = MAIN.replace("\n", ending).encode()
    project = Folder(tmp_path / "project")
    project.write("a.md", "Work.")
    project.path("main.ts").write_bytes(script)

    shown = project.run("inspect").out.splitlines()
    [hook] = [number for number, line in enumerate(shown) if "make one" in line]
    assert "main.ts:3" in shown[hook]
    assert shown[hook + 1].strip() == "│ make two"

    files = {".sandcastle/main.ts": File(script), ".sandcastle/a.md": File(b"Work.")}
    moved = relocate(files, Settings(".sandcastle/main.ts", "^0.13"), "x").files
    assert moved[".sandcastle/x/main.ts"].content == script.replace(b"/a.md", b"/x/a.md")
