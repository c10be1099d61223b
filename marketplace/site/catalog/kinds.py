"""The kinds of package, and how the site treats each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str  # as `Package.kind` stores it
    label: str
    handle_prefix: str
    has_archive: bool  # it is installed from one .tar.gz, not file by file
    has_dependencies: bool  # its diagram and capabilities follow the decks that it requires
    has_run_summary: bool  # the analyser reports what it runs, and where
    pin_installs_yanked: bool  # otherwise only a lockfile installs a yanked version


WORKFLOW = Kind(
    name="workflow",
    label="Workflow",
    handle_prefix="",
    has_archive=False,
    has_dependencies=False,
    has_run_summary=True,
    pin_installs_yanked=True,
)
DECK = Kind(
    name="deck",
    label="Jennifer deck",
    handle_prefix="@",
    has_archive=True,
    has_dependencies=True,
    has_run_summary=False,
    pin_installs_yanked=False,
)
KINDS = {kind.name: kind for kind in (WORKFLOW, DECK)}
