"""What someone should know about a workflow in their project, and do next. Nothing is run."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from marketplace.core.base.files import FileSet
from marketplace.core.base.gitignore import is_gitignore, tracked_paths
from marketplace.core.workflows import env_file
from marketplace.core.workflows.env_file import ENV_FILE
from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.private_files import is_private
from marketplace.install.workflows import added_rules, npm
from marketplace.install.workflows.plan import Plan
from marketplace.install.workflows.releases import Release
from marketplace.install.workflows.running import images, packages
from marketplace.install.workflows.running.assumptions import check_project
from marketplace.install.workflows.running.keys import Keys, Need, needs_of
from marketplace.install.workflows.running.workflow import Workflow, short_name


def warnings(root: Path, release: Release, files: FileSet, plan: Plan) -> list[str]:
    workflow = _workflow(release, files)
    return [
        *release.status.warnings,
        *release.warnings,
        *packages.out_of_range(root, workflow),
        *(f"{it.message} {it.fix}" for it in check_project(root, workflow) if not it.ok),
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
    workflow = _workflow(release, {})
    return packages.to_add(root, workflow, packages.wanted(workflow))


def next_steps(root: Path, release: Release, files: FileSet) -> list[str]:
    """Shell commands, with every word from the package quoted. The engine is not asked."""
    workflow = _workflow(release, files)
    steps = [str(step) for step in packages.check_packages(root, workflow).steps]
    # A copy would pass on the lines that Sandcastle misreads.
    is_sound = workflow.example and not env_file.is_misread(workflow.example)
    if is_sound and not (root / ENV_FILE).exists():
        steps.append(shlex.join(["cp", workflow.example_path, ENV_FILE]))
    steps += _setting(Keys(root, workflow, {}).unmet_by_hand())
    steps += [shlex.join(it.command) for it in images.images_of(root, workflow) if it.command]
    if workflow.entrypoint in files:
        if optional := workflow.usage(required=False):
            steps.append(f"# optional arguments: {optional}")
        start = shlex.join(workflow.command(root))
        steps.append(f"{start} {workflow.usage(required=True)}".strip())
    return steps


def with_run_command(release: Release, steps: list[str]) -> list[str]:
    """The steps for a person to read: the one command that does them all comes first."""
    workflow = _workflow(release, {})
    arguments = workflow.usage(required=True)
    command = f"sandmarket run {workflow.name}" + f" -- {arguments}" * bool(arguments)
    return [command, "# That offers to do each of these, which you can also do by hand:", *steps]


def steps_after_update(root: Path, old: Release | None, new: Release, files: FileSet) -> list[str]:
    """Shell commands for what the new version needs, and the old one did not."""
    workflow = _workflow(new, files)
    before = _workflow(old, files) if old else None
    had = packages.wanted(before) if before else {}
    wanted = {name: it for name, it in packages.wanted(workflow).items() if had.get(name) != it}
    specs = packages.to_add(root, workflow, wanted)
    steps = [shlex.join(npm.package_manager(root).add(specs))] if specs else []
    known = needs_of(before) if before else []
    steps += _setting([need for need in needs_of(workflow) if need not in known])
    built = {(it.engine, it.name) for it in images.images_of(root, before)} if before else set()
    for image in images.images_of(root, workflow):
        is_same = old and all(old.files.get(path) == new.files[path] for path in image.sources)
        if image.command and not (is_same and (image.engine, image.name) in built):
            steps += ["# rebuild the image, which has changed:", shlex.join(image.command)]
    return steps


def _workflow(release: Release, files: FileSet) -> Workflow:
    folder = release.folder
    name = short_name(release.handle, folder)
    return Workflow(name, folder, release.manifest, release.analysis, files)


def _setting(needs: list[Need]) -> list[str]:
    """A line for each need, since "A, B or C" reads as any one of the three."""
    in_file = [f"# set {need} in {ENV_FILE}" for need in needs if need.in_sandbox]
    exports = [f"# export {need}=… in your shell" for need in needs if need.on_host]
    return in_file + exports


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
