"""Running the manual's CI recipes, as GitHub Actions or GitLab CI would."""

import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from tests.services.sandmarket import SANDMARKET, run

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE_SITE = "https://market.example.com"


def recipe(page, file, site):
    """The page's YAML block that starts with the comment `# FILE`, for the site at this address."""
    blocks = MarkdownIt().parse((DOCS / page).read_text())
    [text] = [it.content for it in blocks if it.content.startswith(f"# {file}\n")]
    return YAML(typ="safe").load(text.replace(EXAMPLE_SITE, site))


def run_job(document, job, cwd, machine, env=(), context=()):
    """Runs a job's commands on a `Machine` until one fails, and returns the last result.

    `env` is what the CI service sets, and `context` has the value of each `${{ expression }}`.
    Actions and images are passed over. Installers only check the wheel that they are given,
    since this checkout's `sandmarket` is on PATH.
    """
    _stand_in_for_installers(machine)
    path = machine.env["PATH"].replace(
        os.pathsep, f"{os.pathsep}{SANDMARKET.parent}{os.pathsep}", 1
    )
    temporary = tempfile.mkdtemp(dir=machine.folder)
    base = machine.env | {"PATH": path, "CI": "true", "RUNNER_TEMP": temporary} | dict(env)
    if "jobs" in document:
        base |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(cwd)}
        steps = _github_steps(document, document["jobs"][job], dict(context))
    else:
        base |= {"GITLAB_CI": "true"}
        steps = _gitlab_steps(document, document[job])
    for script, variables in steps:
        result = run(["bash", "-e", "-c", script], cwd, base | variables)
        if result.returncode:
            break
    return result


def _github_steps(document, job, context):
    def expanded(text):
        return re.sub(r"\$\{\{ *(.*?) *\}\}", lambda found: context[found[1]], str(text))

    for step in job["steps"]:
        variables = document.get("env", {}) | job.get("env", {}) | step.get("env", {})
        if "run" in step:
            yield expanded(step["run"]), {name: expanded(it) for name, it in variables.items()}


def _gitlab_steps(document, job):
    variables = document.get("variables", {}) | job.get("variables", {})
    yield "\n".join([*job.get("before_script", ()), *job["script"]]), variables


def _stand_in_for_installers(machine):
    check = shlex.join([sys.executable, "-I", "-S", "-m", "zipfile", "--test"])
    script = f"""#!/bin/sh
for wheel; do :; done
case "$wheel" in http*) curl -fsS -o "$STAND_INS/cli.whl" "$wheel" || exit
wheel=$STAND_INS/cli.whl ;; esac
exec {check} "$wheel"
"""
    for name in ("pip", "pipx", "uv"):
        (machine.folder / "host" / name).write_text(script)
        (machine.folder / "host" / name).chmod(0o755)
