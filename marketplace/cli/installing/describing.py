"""A workflow, for someone about to decide."""

from pathlib import Path

from marketplace.cli.summary import show_summary
from marketplace.cli.terminal import heading, line, paragraph
from marketplace.install.workflows import advice
from marketplace.install.workflows.releases import Release


def show_release(release: Release, root: Path) -> None:
    line((str(release), "bold"), (f"  from {release.registry}", "dim"))
    paragraph(release.manifest.get("description") or "")
    show_summary(release.summary)
    if packages := advice.packages_to_install(root, release):
        heading("npm packages to install")
        line("  ", ", ".join(packages))


def show_steps(steps: list[str]) -> None:
    if steps:
        heading("Next")
        for step in steps:
            line("  ", (step, "dim" if step.startswith("#") else "cyan"))


def show_notes(release: Release) -> None:
    if notes := release.manifest.get("postInstallNotes"):
        heading("Notes from the author")
        for text in notes.replace("\r\n", "\n").strip("\n").split("\n"):
            line(("  │ ", "dim"), text.expandtabs(4))
