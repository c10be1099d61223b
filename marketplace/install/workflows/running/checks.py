"""Every check on a workflow, in the order in which their fixes must be made."""

from collections.abc import Mapping
from pathlib import Path

from marketplace.core.base.tree import Notify
from marketplace.install.policy import Policy
from marketplace.install.workflows.check import check_workflow
from marketplace.install.workflows.project import open_root
from marketplace.install.workflows.running import assumptions, images, keys, packages
from marketplace.install.workflows.running.local import Local
from marketplace.install.workflows.running.workflow import Check

# A yanked version still installs, and a laptop may be offline.
_TOLERATED = ("yanked-version", "registry-unreachable")


def check_allowed(root: Path, local: Local, notify: Notify) -> list[Check]:
    """What `check` holds against a workflow. A block or a breach fails; the rest is said."""
    if local.file_checks:
        return []
    with open_root(root, notify) as project:
        findings = check_workflow(project, local.handle, local.workflow.entrypoint)
        has_rules = project.policy != Policy()
    failed = []
    for finding in findings:
        is_breach = has_rules and finding.severity == "error" and finding.code not in _TOLERATED
        if is_breach or finding.code == "blocked-version":
            failed.append(Check("allowed", False, f"{finding.place}: {finding.message}"))
        elif finding.code != "unfollowed-code":
            notify(f"warning: {finding.message}")
    return failed


def check_all(root: Path, local: Local, environment: Mapping[str, str]) -> list[Check]:
    """Nothing of the workflow is executed, and nothing is changed."""
    workflow = local.workflow
    if local.file_checks:
        return local.file_checks  # what broken files seem to need would mislead
    return [
        *assumptions.check_project(root, workflow),
        packages.check_node(root, workflow),
        packages.check_packages(root, workflow),
        keys.check_ignored(root),
        *keys.Keys(root, workflow, environment).checks(),
        *images.check_engine(root, workflow),
    ]
