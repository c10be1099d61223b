"""The one way in to the checks, for the command line and the server alike.

Each function returns the checked package, or raises `InvalidPackage` with every finding.
"""

from pathlib import Path

from marketplace.core.base.checked import CheckedPackage, refusal
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import error
from marketplace.core.base.source import Folder, Source, Upload, check_size
from marketplace.core.decks.manifest import MANIFEST_NAMES
from marketplace.core.workflows.layout import MANIFEST


def check_folder(path: Path) -> CheckedPackage:
    return check_source(Folder(path))


def check_upload(files: FileSet) -> CheckedPackage:
    if findings := check_size([len(file.content) for file in files.values()]):
        raise refusal(findings)
    return check_source(Upload(files))


def check_source(source: Source) -> CheckedPackage:
    """Its manifest tells the kind, and only that kind's code is loaded."""
    at_root = {name.lower(): name for name in source.entries("")}
    decks = [at_root[name] for name in MANIFEST_NAMES if name in at_root]
    if decks and MANIFEST in at_root:
        message = (
            f"There is both a {at_root[MANIFEST]} and a {decks[0]} here, but a package is either "
            "a workflow or a deck. Give each its own folder."
        )
        raise refusal([error("several-manifests", message, decks[0])])
    if decks:
        from marketplace.core.decks.check import check_deck  # late, for a quick start

        return check_deck(source)
    if MANIFEST not in at_root:
        message = (
            f"There is no {MANIFEST} or {MANIFEST_NAMES[0]} at the package's root. "
            "Add one, or use the folder that has it."
        )
        raise refusal([error("missing-manifest", message, MANIFEST)])
    from marketplace.core.workflows.check import check_workflow  # late, as above

    return check_workflow(source)
