"""Every check on a workflow, in the order in which their fixes must be made."""

from collections.abc import Mapping
from pathlib import Path

from marketplace.install.workflows.running import assumptions, images, keys, packages
from marketplace.install.workflows.running.local import Local
from marketplace.install.workflows.running.workflow import Check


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
