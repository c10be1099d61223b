"""What two versions of a package do differently, and which versions to compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from marketplace.core.base import versions
from marketplace.core.workflows.comparison import changes, fingerprints
from marketplace.core.workflows.summary import Json
from marketplace.site.catalog.derived import bring_up_to_date
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.visibility import PUBLIC, Viewer

# All that `compare` reads of a version.
COMPARED_FIELDS = ("package", "manifest", "analysis", "fingerprints", "derived_by")
_OTHER_BASELINES = 3

Sides = dict[tuple[int, str], changes.ComparedVersion]  # by id and `derived_by`


@dataclass(frozen=True)
class Comparison:
    widens: bool
    sections: dict[str, list[changes.Change]]
    workflow: changes.Changes | None = None

    @property
    def may_widen(self) -> bool:
        return self.widens or bool(self.workflow and self.workflow.opaque)


class _Row(NamedTuple):
    pk: int  # rises in the order of publishing
    number: str
    yanked: bool

    @property
    def is_stable(self) -> bool:
        return not versions.is_prerelease(self.number)


def compare(old: Version, new: Version, sides: Sides | None = None) -> Comparison:
    """A caller with many comparisons gives each the same `sides`, to summarise a version once."""
    # Data from two releases of the site may differ where the package does not.
    if not old.derived_by or old.derived_by != new.derived_by:
        bring_up_to_date(old)
        bring_up_to_date(new)
    if not new.package.kind_info.has_run_summary:
        return _decks(old, new)
    sides = {} if sides is None else sides
    found = changes.compare(_side(old, sides), _side(new, sides))
    return Comparison(found.widens, found.sections, found)


def baselines(
    package: Package, shown: Sequence[Version], viewer: Viewer = PUBLIC
) -> dict[int, list[int]]:
    """For each version's id, those of the versions that people update to it from.

    First comes the one that `add` would give if this and all higher versions did not exist. The
    others are where people may still be: on a release that was yanked, or that a backport has
    since followed. A version that the viewer may not see is never one.
    """
    rows = list(_rows(package, shown, viewer))
    wanted = {version.pk for version in shown}
    found = {
        row.pk: _baselines(row, rows[index + 1 :])
        for index, row in enumerate(rows)
        if row.pk in wanted
    }
    return {pk: ids for pk, ids in found.items() if ids}


def _rows(package: Package, shown: Sequence[Version], viewer: Viewer) -> Iterator[_Row]:
    """From the highest version shown, down to the last that any of them needs."""
    lowest, first_published = shown[-1], min(version.pk for version in shown)
    readable = package.versions.visible_to(viewer).filter(precedence__lte=shown[0].precedence)
    for row in map(_Row._make, readable.newest_first().values_list(*_Row._fields).iterator()):
        yield row
        is_below = versions.precedence(row.number) < versions.precedence(lowest.number)
        if is_below and row.is_stable and not row.yanked and row.pk < first_published:
            return


def _baselines(version: _Row, lower: list[_Row]) -> list[int]:
    if not lower:
        return []
    best = min(lower, key=lambda row: (row.yanked, not row.is_stable))
    others = []
    for row in lower:
        if row.is_stable and row != best and row.yanked:
            others.append(row.pk)
        elif row.is_stable and not row.yanked and row.pk < version.pk:
            others = ([] if row == best else [row.pk]) + others
            break
    return [best.pk, *others[:_OTHER_BASELINES]]


def _side(version: Version, sides: Sides) -> changes.ComparedVersion:
    if (key := (version.pk, version.derived_by)) not in sides:
        files = fingerprints.from_json(version.fingerprints)
        sides[key] = changes.ComparedVersion.of(version.manifest, version.analysis, files)
    return sides[key]


def _decks(old: Version, new: Version) -> Comparison:
    before, after = _deck_tables(old.manifest), _deck_tables(new.manifest)
    sections = {title: changes.between(before[title], after[title]) for title in after}
    # A new dependency is new code, with whatever capabilities it has or gains.
    access = (*sections["Capabilities"], *sections["Command"], *sections["Dependencies"])
    return Comparison(any(change.kind == "added" for change in access), sections)


def _deck_tables(manifest: Json) -> dict[str, dict[str, str]]:
    package = manifest["package"]
    return {
        "Capabilities": dict.fromkeys(package["capabilities"], ""),
        "Command": {package["bin"]: ""} if package["bin"] else {},
        "Dependencies": manifest["decks"],
        "Conflicts": manifest["conflicts"],
        "Engines": manifest["engines"],
    }
