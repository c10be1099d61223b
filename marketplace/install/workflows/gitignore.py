"""Completing a plan so that git sees no private file, and none that it ignored before."""

from dataclasses import replace
from pathlib import Path
from posixpath import basename, dirname

from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.gitignore import is_gitignore, match_rules, rule_for, tracked_paths
from marketplace.core.base.paths import collision_key, parents
from marketplace.core.base.source import Folder
from marketplace.core.workflows.layout import FOLDER, OWN_FOLDER
from marketplace.core.workflows.private_files import (
    GITIGNORE,
    RULES,
    hides_private_files,
    is_private,
    private_paths,
)
from marketplace.install.workflows import added_rules
from marketplace.install.workflows.plan import Plan, Step, Verb
from marketplace.install.workflows.project import Project

_NOTE = "with rules that keep private files out of git"


def with_ignore_rules(project: Project, plan: Plan) -> Plan:
    """The plan, with rules added to each .gitignore that would fall short."""
    _refuse_other_spellings(plan)
    planned = {step.path: step for step in plan.steps if is_gitignore(step.path)}
    changed = {path: step.after for path, step in planned.items() if step.writes}
    hidden, existing = _scan_folder(project.root)
    before = {path: project.read_whole(path) for path in {GITIGNORE, *existing, *planned}}
    after = dict(before)

    def add_rules(path: str, first: tuple[str, ...], last: list[str]) -> None:
        body = changed[path] if path in changed else project.read(path)
        # Rules for single files stay, since a teammate's clone may hold those files.
        named = [r for r in project.added_rules(path) if r not in RULES and not r.startswith("!")]
        after[path] = added_rules.joined(body, [*first, *dict.fromkeys(named + last)])

    for path in changed:
        add_rules(path, (), [])
    if not _may_have_private_files(project, plan):
        add_rules(GITIGNORE, (), [])
    elif not hides_private_files(after[GITIGNORE]):
        add_rules(GITIGNORE, RULES, [])

    workflows_own = plan.paths("create", "update", "overwrite", "delete", "unchanged")
    exposed: dict[str, list[str]] = {}
    for path in _exposed(sorted(hidden.difference(workflows_own, before)), before, after):
        nearest = max((f for up in parents(path) if (f := f"{up}/.gitignore") in after), key=len)
        exposed.setdefault(nearest, []).append(rule_for(path.removeprefix(dirname(nearest))))
    for path, rules in exposed.items():
        has_standard = RULES[0] in added_rules.split(after[path])[1]
        add_rules(path, RULES if has_standard else (), rules)

    completed = replace(plan, steps=[step for step in plan.steps if step.path not in planned])
    steps = (_step(path, planned.get(path), before[path], after[path]) for path in after)
    completed.add([step for step in steps if step])
    return completed


def _refuse_other_spellings(plan: Plan) -> None:
    for step in plan.steps:
        is_alike = collision_key(basename(step.path)) == ".gitignore"
        if step.after and is_alike and not is_gitignore(step.path):
            raise Failure(
                f"{step.path} would take the place of a .gitignore on macOS and Windows, so "
                "nothing was changed. Ask the workflow's author to name it in lower case."
            )


def _may_have_private_files(project: Project, plan: Plan) -> bool:
    """Whether private files exist here, or may appear later or in a teammate's clone."""
    root = project.root
    return bool(plan.lock or private_paths(root) or tracked_paths(root, GITIGNORE))


def _scan_folder(root: Path) -> tuple[set[str], list[str]]:
    """What git ignores in the folder now, a folder ending in "/", and the .gitignore files."""
    hidden, gitignores = set(), []
    for path, entry, is_ignored in Folder(root).walk(
        FOLDER,
        skip=lambda path: path.endswith("/.git") or path == OWN_FOLDER,
        enter=lambda path: not is_private(path),
    ):
        if is_gitignore(path) and entry.kind == "file":
            gitignores.append(path)
        elif is_ignored:
            hidden.add(path + "/" * (entry.kind == "folder"))
    return hidden, gitignores


def _exposed(
    hidden: list[str], before: dict[str, File | None], after: dict[str, File | None]
) -> list[str]:
    """Ignored paths that lose their rule, or gain an exception to one from outside the folder."""
    if before == after:
        return []
    old, new = match_rules(before, hidden), match_rules(after, hidden)
    return [path for path in hidden if not new.get(path) and new.get(path) != old.get(path)]


def _step(path: str, planned: Step | None, before: File | None, after: File | None) -> Step | None:
    """The step for one .gitignore, which stands in for the one that was planned."""
    if before == after:
        cancels_out = planned and planned.writes
        return Step("unchanged", path, before, after) if cancels_out else planned
    verb: Verb = "delete" if not after else "update" if before else "create"
    if planned and planned.verb in ("overwrite", "merge", "conflict"):
        verb = planned.verb
    notes = [planned.note if planned else "", _NOTE if added_rules.split(after)[1] else ""]
    return Step(verb, path, before, after, ", ".join(filter(None, notes)))
