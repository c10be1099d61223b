"""What someone should know about a workflow in their project, and do next. Nothing is run."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from marketplace.core.base.gitignore import is_gitignore, tracked_paths
from marketplace.core.workflows.layout import DEFAULT_ENTRYPOINT, FOLDER
from marketplace.core.workflows.private_files import is_private
from marketplace.core.workflows.ranges import is_range
from marketplace.install.workflows import added_rules, npm
from marketplace.install.workflows.plan import Plan
from marketplace.install.workflows.releases import Release

_NPM_NAME = re.compile(r"(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.I | re.A)


def warnings(root: Path, release: Release, plan: Plan) -> list[str]:
    return [
        *release.status.warnings,
        *_incompatibilities(root, release, plan),
        *_lost_rules(plan),
        *tracked_secrets(root),
    ]


def tracked_secrets(root: Path) -> list[str]:
    """A rule has no effect on a file that git already tracks."""
    tracked = tracked_paths(root, f"{FOLDER}/.env*")
    return [
        f"git tracks {path}, so no rule can hide it. Run `git rm --cached {shlex.quote(path)}`, "
        "and replace any key that was committed."
        for path in filter(is_private, tracked)
    ]


def packages_to_install(root: Path, release: Release) -> list[str]:
    """The packages that the project lacks, as npm names them: `zod`, or `name@range`."""
    return _missing(root, _packages(release) | {"tsx": ""})


def next_steps(root: Path, release: Release) -> list[str]:
    """Shell commands, with every word from the package quoted."""
    steps = _install_commands(root, packages_to_install(root, release))
    if f"{FOLDER}/.env.example" in release.files and not (root / FOLDER / ".env").exists():
        steps.append(f"cp {FOLDER}/.env.example {FOLDER}/.env")
    steps += _setting(_required(release))
    for engine, recipe in (("docker", "Dockerfile"), ("podman", "Containerfile")):
        if f"{FOLDER}/{recipe}" in release.files:
            steps.append(f"npx sandcastle {engine} build-image")
            break
    if _entrypoint(release) in release.files:
        steps.append(f"npx tsx {shlex.quote(_entrypoint(release))}")
    return steps


def steps_after_update(root: Path, old: Release | None, new: Release) -> list[str]:
    """Shell commands for what the new version needs, and the old one did not."""
    had = _packages(old) if old else {}
    wanted = {name: wants for name, wants in _packages(new).items() if had.get(name) != wants}
    variables = [name for name in _required(new) if not old or name not in _required(old)]
    return _install_commands(root, _missing(root, wanted)) + _setting(variables)


def _required(release: Release) -> list[str]:
    return [it.name for it in release.summary.variables if it.required and it.name.isidentifier()]


def _setting(variables: list[str]) -> list[str]:
    return [f"# set {', '.join(variables)} in {FOLDER}/.env"] if variables else []


def _incompatibilities(root: Path, release: Release, plan: Plan) -> Iterator[str]:
    for name, npm_range in _packages(release).items():
        if found := npm.outside_range(root, root, name, npm_range):
            yield f"This project has {name} {found}, and the workflow wants {npm_range}."
    entrypoint = _entrypoint(release)
    is_module = f"{FOLDER}/package.json" in release.files or npm.is_module(root / FOLDER)
    if entrypoint.endswith((".ts", ".js")) and not is_module:
        yield (
            f"{entrypoint} will fail here, because this project is not an ES module. "
            f'Set "type": "module" in package.json, or in a new {FOLDER}/package.json.'
        )


def _lost_rules(plan: Plan) -> Iterator[str]:
    for step in (step for step in plan.steps if is_gitignore(step.path)):
        if (before := added_rules.split(step.before)[0]) and step.after:
            lost = set(before.text.splitlines()) - set(step.after.text.splitlines())
            rules = sorted(line for line in lost if line.strip() and line[0] not in "#!")
            if rules := [rule for rule in rules if not is_private(rule.strip("/"))]:
                yield (
                    f"{step.path} loses {', '.join(rules)}. What git ignores now stays ignored; "
                    "add back the rules that you need for new files."
                )


def _entrypoint(release: Release) -> str:
    return str(release.manifest.get("sandcastle", {}).get("entrypoint", DEFAULT_ENTRYPOINT))


def _packages(release: Release) -> dict[str, str]:
    """Only true names and ranges: npm would take others for options, paths or addresses."""
    return {
        name: npm_range if npm_range and is_range(npm_range) else ""
        for name, npm_range in release.summary.npm_packages.items()
        if _NPM_NAME.fullmatch(name)
    }


def _missing(root: Path, packages: dict[str, str]) -> list[str]:
    return [
        f"{name}@{npm_range}" if npm_range else name
        for name, npm_range in packages.items()
        if not npm.is_listed(root, name) or npm.outside_range(root, root, name, npm_range)
    ]


def _install_commands(root: Path, packages: list[str]) -> list[str]:
    return [shlex.join(npm.package_manager(root).add(packages))] if packages else []
