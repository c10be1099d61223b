"""What `check` finds in a project's decks: their lockfile, and vendor/ where it is there."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from marketplace.core.base.conflicts import conflict_line
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure, Finding, error, has_errors
from marketplace.core.base.litter import is_litter
from marketplace.core.base.source import Folder, not_a_regular_file
from marketplace.core.decks.manifest import Manifest
from marketplace.install import verdicts
from marketplace.install.decks import lockfile
from marketplace.install.decks.apply import fetch_all, folder_of
from marketplace.install.decks.listed import judge_lock
from marketplace.install.decks.lockfile import DeckVersion, Lock
from marketplace.install.decks.project import Project
from marketplace.install.decks.resolve import Options
from marketplace.install.decks.scopes import registry_for
from marketplace.install.policy import Policy


def check_decks(project: Project, policy: Policy) -> list[Finding]:
    root, lock = project.writer.root, project.lock or {}
    manifest = Manifest() if project.content is None else project.manifest()
    registry_of = partial(registry_for, mapping=manifest.registries, option=None)
    written = File((root / lockfile.NAME).read_bytes() if lock else b"")
    findings = []
    for name, found in judge_lock(lock, policy, registry_of).items():
        findings += verdicts.in_lockfile(found, lockfile.NAME, written, name)
        if not has_errors(found) and (root / folder_of(name)).exists():
            findings += _vendored(root, lock[name], policy)
    stale = next(lockfile.stale_reasons(manifest, lock, dev=False), None)
    if stale and policy.restricts_sources:  # another installer could then choose anything
        message = f"{lockfile.NAME} is out of date: {stale}. Run `sandmarket deck install`."
        findings.append(error("stale-lockfile", message, project.file, 1))
    if policy.approved_only:
        findings += map(verdicts.added, _unlocked_modules(root, lock))
    return findings


def _vendored(root: Path, record: DeckVersion, policy: Policy) -> Iterator[Finding]:
    try:
        [deck] = fetch_all([record], Options())
    except Failure as problem:
        yield verdicts.unreachable(record.registry or record.name, problem)
        return
    source, folder = Folder(root, with_litter=True), folder_of(record.name)
    walked = source.walk(folder, use_gitignore=False)
    present = {path: it for path, it, _ in walked if path in deck.files or not is_litter(path)}
    for path in sorted(deck.files.keys() - present.keys()):
        yield verdicts.missing(path, str(record), "deck install")
    for path, entry in present.items():
        if entry.kind != "file":
            yield not_a_regular_file(path)
        elif path not in deck.files:
            yield from [verdicts.added(path)] if policy.approved_only else []
        elif edits := verdicts.edited(
            path, str(record), file := source.read(path), deck.files[path]
        ):
            if line := conflict_line(file):
                yield verdicts.conflict(path, line)
            yield from edits if policy.approved_only else []


def _unlocked_modules(root: Path, lock: Lock) -> list[str]:
    """Other languages keep their packages in vendor/ too, so only Jennifer's files count."""
    locked = set(map(folder_of, lock))
    found = Folder(root).walk("vendor", skip=locked.__contains__, use_gitignore=False)
    return [path for path, _, _ in found if path.endswith(".j")]
