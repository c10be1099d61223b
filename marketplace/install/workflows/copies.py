"""A release as it is written into a project: where it was published, or relocated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.workflows.comparison.changes import access_of
from marketplace.core.workflows.layout import FOLDER, moved_path
from marketplace.install.policy import Policy, require
from marketplace.install.workflows.lockfile import CHOSEN_SCRIPT, Installed, Pin, Pins, pins_problem
from marketplace.install.workflows.releases import Release


class CannotMove(Failure):
    pass


class Rewrite(NamedTuple):
    """A line that relocation changed."""

    path: str
    line: int
    parts: list[str]  # what was published and what was inserted, by turns


@dataclass(frozen=True)
class Copy:
    published: Release
    release: Release  # with the paths and the analysis of the copy
    files: FileSet

    @cached_property
    def rewrites(self) -> list[Rewrite]:
        pins = sorted(self.release.files.items())
        return [it for path, pin in pins for it in _rewrites(path, pin, self.files[path])]

    def as_installed(self, npm_range: str | None) -> Installed:
        """Its lockfile entry. `runs` lets an update tell what is new once this is blocked."""
        release = self.release
        keys: list[str] = ["sandcastle", "env"]
        kept = {key: release.manifest[key] for key in keys if key in release.manifest}
        if release.chosen_script:
            kept[CHOSEN_SCRIPT] = release.chosen_script
        return Installed(
            registry=release.registry,
            range=npm_range,
            version=release.version,
            commit=release.commit,
            directory=release.directory,
            folder=release.folder,
            image=release.image,
            manifest=kept,
            runs=access_of(self.published.summary),
            files=_with_text_hashes(release.files, self.files),
        )


def copy_in(folder: str, release: Release, files: FileSet) -> Copy:
    """Raises `CannotMove`, with each file and line that stands in the way."""
    if folder == FOLDER:
        return Copy(release, release, files)
    # Imported here so that a workflow that stays in place does not load the analyser.
    from marketplace.core.workflows.relocation import relocate

    name, settings = folder.rpartition("/")[2], relocate.settings_in(release.manifest)
    try:
        moved = relocate.relocate(files, settings, name)
    except relocate.Unmovable as problems:
        raise CannotMove(f"{release} cannot be moved to {folder}/:\n{problems}") from None
    pins: Pins = {}
    for source, pin in _with_text_hashes(release.files, files).items():
        path = moved_path(source, folder)
        if added := moved.insertions.get(path):
            file, insertions = moved.files[path], {str(at): added[at] for at in sorted(added)}
            size = len(file.content)
            pin = Pin(file.sha256, size, pin.executable, published=pin, insertions=insertions)
        pins[path] = pin
    if problem := pins_problem(pins):
        raise CannotMove(f"{release} cannot be moved to {folder}/: {problem}.")
    manifest = relocate.moved_manifest(release.manifest, files, name)
    analysis = moved.analysis.to_json() if moved.analysis else release.analysis
    placed = replace(
        release, manifest=manifest, analysis=analysis, files=pins, folder=folder, image=moved.image
    )
    return Copy(release, placed, moved.files)


def require_allowed(copy: Copy, policy: Policy) -> None:
    if policy.deny:
        # Imported here so that a project that denies nothing does not load the analyser.
        from marketplace.install.workflows.conduct import judge_code, settings_of

        settings = settings_of(copy.published.manifest, copy.release.folder)
        require(judge_code(policy, copy.files, settings, copy.release.folder), str(copy.release))


def _rewrites(path: str, pin: Pin, file: File) -> Iterator[Rewrite]:
    pending, start = sorted((int(at), text) for at, text in pin.insertions.items())[::-1], 0
    for number, text in enumerate(file.content.split(b"\n") if pending else (), start=1):
        parts = []
        while pending and (length := pending[-1][0] - start) <= len(text):
            added = pending.pop()[1].encode()
            parts += [text[:length], added]
            text, start = text[length + len(added) :], start + length
        start += len(text) + 1
        if parts:
            parts = [parts[0].lstrip(), *parts[1:], text.rstrip()]
            yield Rewrite(path, number, [File(part).text for part in parts])


def _with_text_hashes(pins: Pins, files: FileSet) -> Pins:
    return {path: pin.with_text_hash(files[path]) for path, pin in pins.items()}
