"""Reading results from the database."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.json import decode

from marketplace.site.catalog.kinds import WORKFLOW
from marketplace.site.catalog.models.package import path_of
from marketplace.site.common.sql import select_among
from marketplace.site.indexing.models import Repository

# Plain SQL: the ORM would take longer to build these queries than the search takes.
# `approved` is stored after the README, and to reach it SQLite reads all of that.
_ROWS = """
    SELECT package.id, version.id, handle, kind, installs, name, number, description, runs_on_host,
        deprecation, CASE last_approved WHEN '' THEN FALSE ELSE approved END, last_approved,
        version.id = latest_id, tags
    FROM catalog_package AS package JOIN catalog_version AS version ON {}
    WHERE is_listed AND package.id IN ({{}})
"""
_LATEST_ROWS = _ROWS.format("version.id = latest_id")
_APPROVED_ROWS = _ROWS.format("package_id = package.id AND number = last_approved")
_READMES = "SELECT id, readme_text FROM catalog_version WHERE id IN ({})"


class Row(NamedTuple):
    id: int
    version_id: int
    handle: str
    kind: str
    installs: int
    name: str
    number: str  # of the version, or the start of a repository's commit
    description: str
    runs_on_host: bool
    deprecation: str
    approved: bool
    last_approved: str
    is_latest: bool
    tags: list[str]
    indexed_path: str = ""  # the page of an indexed repository, whose ids are negated

    @property
    def path(self) -> str:
        return self.indexed_path or path_of(self.kind, self.handle)


def rows(ids: Sequence[int], approved: bool = False) -> list[Row]:
    """The listed ones among these packages, in order, as their latest or last approved version."""
    selected = select_among(_APPROVED_ROWS if approved else _LATEST_ROWS, ids)
    found = {it[0]: Row._make((*it[:-1], decode(it[-1]), "")) for it in selected}
    if indexed := [-it for it in ids if it < 0]:
        repositories = Repository.objects.listed().brief().defer("thumbnail").filter(pk__in=indexed)
        found |= {-it.pk: _repository_row(it) for it in repositories}
    return [found[pk] for pk in ids if pk in found]


def _repository_row(it: Repository) -> Row:
    return Row(
        id=-it.pk,
        version_id=-it.pk,
        handle=it.handle,
        kind=WORKFLOW.name,
        installs=0,
        name=it.title,
        number=it.commit[:7],
        description=it.description,
        runs_on_host=it.runs_on_host,
        deprecation="",
        approved=False,
        last_approved="",
        is_latest=True,
        tags=it.tags,
        indexed_path=it.get_absolute_url(),
    )


def readmes(version_ids: Sequence[int]) -> dict[int, str]:
    return dict(select_among(_READMES, version_ids))
