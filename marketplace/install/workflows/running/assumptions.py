"""Checks that the project has what a workflow assumes: its stack, scripts, a remote, a commit."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from marketplace.core.base.gitignore import run_git
from marketplace.core.base.json_document import as_object
from marketplace.core.workflows.traits.names import STACKS
from marketplace.install.workflows import npm
from marketplace.install.workflows.running.workflow import Check, Workflow

_STACK_FILES = {
    "node": ("package.json",),
    "python": ("pyproject.toml", "requirements*.txt", "setup.py", "setup.cfg", "Pipfile"),
    "rust": ("Cargo.toml",),
    "go": ("go.mod", "go.work"),
    "dotnet": ("*.sln", "*.slnx", "*.csproj", "*.fsproj"),
    "jvm": ("pom.xml", "build.gradle*", "settings.gradle*", "build.sbt"),
    "php": ("composer.json",),
    "ruby": ("Gemfile",),
    "swift": ("Package.swift", "*.xcodeproj"),
}
_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn) (?:(test)|run(?:-script)? (\w[\w:.-]*+))(?!…)")
_FROZEN_INSTALL = re.compile(r"\b(npm) ci\b|\b(pnpm|yarn) install --(?:frozen-lockfile|immutable)")
# A command that looks first, has a fallback or works in another folder assumes nothing here.
_CONDITIONAL = re.compile(
    r"\|\||\bif\s|\[ -|\btest -|\bcd\s|--if-present|--prefix|--filter|--workspace|\s-[wrC]\b"
)
_USES_REMOTE = re.compile(
    r"\b(?:git (?:push|fetch|pull)|(?:gh|glab) (?:issue|pr|mr|run|release))\b"
)
_FORGES = {"github-issues", "gitlab-issues", "gitea-issues"}


def check_project(root: Path, workflow: Workflow) -> list[Check]:
    problems = [
        *_repository(root, workflow),
        *_stack(root, workflow),
        *_npm_commands(root, workflow),
        *_module_type(root, workflow),
    ]
    failed = [Check("project", False, *problem) for problem in dict.fromkeys(problems)]
    return failed or [Check("project", True, "The project has what the workflow assumes.")]


def _repository(root: Path, workflow: Workflow) -> Iterator[tuple[str, str]]:
    if not shutil.which("git"):
        yield "git is not on your PATH.", "Install it, from https://git-scm.com."
        return
    if run_git(root, "rev-parse", "--git-dir").returncode:
        yield "This folder is not a git repository.", "Run `git init`, and commit its files."
    elif run_git(root, "rev-parse", "--verify", "--quiet", "HEAD").returncode:
        yield "The repository has no commit for an agent to branch from.", "Commit its files."
    if _needs_remote(workflow) and not run_git(root, "remote").stdout.strip():
        message = "The workflow pushes or uses the project's forge, but git has no remote."
        yield message, "Run `git remote add origin URL`."


def _needs_remote(workflow: Workflow) -> bool:
    analysis = workflow.analysis
    effects = {effect["kind"] for effect in analysis.get("effects", ())}
    return bool(
        effects - {"closes-issues"}  # issues may be in a tracker of another kind
        or _FORGES.intersection(analysis.get("taskSources", ()))
        or any(map(_USES_REMOTE.search, _commands(workflow)))
    )


def _stack(root: Path, workflow: Workflow) -> Iterator[tuple[str, str]]:
    wanted = [stack for stack in workflow.analysis.get("stack", ()) if stack in _STACK_FILES]
    if wanted and not set(wanted).intersection(found := _stacks_in(root)):
        files = " or ".join(_STACK_FILES[stack][0] for stack in wanted)
        theirs = " or ".join(STACKS[stack] for stack in wanted)
        ours = " and ".join(STACKS[stack] for stack in found)
        actual = f"this is a {ours} project" if found else f"this project has no {files}"
        yield (
            f"The workflow is written for {theirs}, and {actual}.",
            f"Change its commands in {workflow.folder}/ to your own, or choose another workflow.",
        )


def _stacks_in(root: Path) -> list[str]:
    """By the files in the root, and in the folders directly under it."""
    folders = [root, *(it for it in root.iterdir() if it.is_dir() and it.name[0] != ".")]
    found = [
        stack
        for stack, patterns in _STACK_FILES.items()
        if any(any(folder.glob(pattern)) for folder in folders for pattern in patterns)
    ]
    # Installing Sandcastle leaves a package.json in a project of any stack.
    keys = {key for folder in folders for key in npm.package_json(folder)}
    is_only_tools = len(found) > 1 and keys <= {"devDependencies", "type", "private"}
    return [stack for stack in found if stack != "node" or not is_only_tools]


def _npm_commands(root: Path, workflow: Workflow) -> Iterator[tuple[str, str]]:
    """Code that names a file is taken to look for it before it chooses a command."""
    code = "".join(it.text for path, it in workflow.files.items() if path.endswith(("ts", "js")))
    named = set(re.findall(r"""["'`/]([\w-]+\.(?:json|yaml|lock))["'`]""", code))
    stack = workflow.analysis.get("stack", ())
    if len(stack) > 1 and "node" not in _stacks_in(root):
        return
    scripts = as_object(npm.package_json(root).get("scripts"))
    instead = f"or change that command in {workflow.folder}/."
    for command in _commands(workflow):
        for match in () if "package.json" in named else _SCRIPT.finditer(command):
            script = match[1] or match[2]
            if script not in scripts or "no test specified" in str(scripts[script]):
                message = f'The workflow runs `{match[0]}`, but there is no "{script}" script.'
                yield message, f"Add one to package.json, {instead}"
        for match in _FROZEN_INSTALL.finditer(command):
            manager = match[1] or match[2]
            files = [file for file, owner in npm.LOCKFILES.items() if owner == manager]
            paths = (up / file for up in npm.project_folders(root) for file in files)
            if not named.intersection(npm.LOCKFILES) and not any(it.exists() for it in paths):
                message = f"The workflow runs `{match[0]}`, but the project has no {files[0]}."
                yield message, f"Run `{manager} install` and commit that file, {instead}"


def _commands(workflow: Workflow) -> list[str]:
    actions = (it for it in workflow.summary.actions if it.place in ("host", "sandbox"))
    return [action.detail for action in actions if not _CONDITIONAL.search(action.detail)]


def _module_type(root: Path, workflow: Workflow) -> Iterator[tuple[str, str]]:
    entrypoint, package = workflow.entrypoint, f"{workflow.folder}/package.json"
    is_module = package in workflow.files or npm.is_module((root / entrypoint).parent)
    if entrypoint.endswith((".ts", ".js")) and not is_module:
        yield (
            f"{entrypoint} will fail here, because this project is not an ES module.",
            f'Set "type": "module" in package.json, or in a new {package}.',
        )
